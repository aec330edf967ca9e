format: 1
extends: gnu
known_values: [compiler, output_suffix]
conditions:
  sanitizer: [true, false]
flags:
  compile:
    - add: [-std=c++17, -O2, -fPIC]
    - {add: ["-fsanitize=address,undefined", -fno-omit-frame-pointer, -g], when: {sanitizer: true}}
  link:
    - add: [-shared]
    - {add: ["-fsanitize=address,undefined"], when: {sanitizer: true}}
  jit_compile:
    - add: ['-DKILN_KERNEL_TYPE="${kernel_type}"']
  jit_link:
    # Or a kernel's call of its own exported `step` would reach libc's.
    - add: ["-Wl,-Bsymbolic"]
    # The linker then names an undefined symbol and its user. A sanitizer's come from the program.
    - {add: ["-Wl,-z,defs"], unless: {option: -fsanitize=*}}
retry:
  - name: defined-twice
    kind: link
    match: [multiple definition, duplicate symbol]
    hint: >-
      a source with several tiling keys is compiled once for each, and only its entry is renamed; if that is the cause,
      check 'entry', whose default is the source's name, and make other functions and variables static or inline
