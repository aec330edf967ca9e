# Debian's gcc-riscv64-unknown-elf. qemu-riscv64 runs what it builds.
extends: gnu
flags:
  compile: [-O2, -ffreestanding]
  link: [-nostdlib, "-Wl,--no-relax"]
steps:
  - stage: compile
    run: [riscv64-unknown-elf-gcc, "${target}", "${flags.compile}", "${defines}", "${include_dirs}", "${options}",
          "-DKEY=${key}", "-DENTRY=${name}_${key}", -c, "${source}", -o, "${output}"]
    output: "${name}_${key}.o"
  - stage: link
    run: [riscv64-unknown-elf-gcc, "${target}", "${flags.link}", "${profile_dir}/start.s", "${inputs}",
          "${options}", -o, "${output}"]
    output: "${name}.elf"
retry:
  - {name: libgcc, stages: [link], match: ["undefined reference to `__"], kind: link, try: [{add: [-lgcc]}]}
after_link:
  - {name: strip, run: [riscv64-unknown-elf-strip, "${input}", -o, "${output}"]}
  - {name: image, run: [riscv64-unknown-elf-objcopy, -O, binary, "${input}", "${output}"], output: "${name}.bin"}
