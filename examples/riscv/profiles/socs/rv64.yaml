name: rv64
description: A 64-bit RISC-V core with no floating-point unit
toolchain: riscv
values: {target: [-march=rv64imac, -mabi=lp64]}
