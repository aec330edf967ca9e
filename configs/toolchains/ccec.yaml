# CCE C, as TBE and TIK generate it. The SoC profiles add each family's back-end flags.
format: 1
extends: cce
known_values: []  # It reads only those that the shipped profiles set.
flags:
  compile:
    - add: [-O2, "--cce-aicore-arch=${arch}", --cce-aicore-only, --cce-auto-sync=off,
            -mllvm -cce-aicore-jump-expand=false, -mllvm -cce-aicore-mask-opt=false]
    - {replace: {-O2: -O0}, when: {debug: ccec_O0}}
    - {set: [-g], when: {debug: [ccec_g, coverage]}}
    - {replace: {-O2: -O0}, set: [-g], when: {debug_level: 2}}
    - set: [-mllvm -cce-aicore-jump-expand=true, --cce-enable-sanitizer, -g, -mllvm -cce-aicore-long-call]
      when: {sanitizer: true}
  merge: [-m aicorelinux, -r, -Ttext=0, -static, -n]
  link:
    - add: [-m aicorelinux, -Ttext=0, -static]
    - {add: [-n], unless: {binary: globals}}
    - {add: [-z max-page-size=4096, -z separate-loadable-segments, -z norelro], when: {binary: globals}}
