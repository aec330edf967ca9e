format: 1
name: kirin
abstract: true
extends: ascend-narrow
values: {since_release: "8.5", other_kernel_types: ignore, unknown_kernel_types: ignore, jit_default: false}
flags:
  compile:
    - &kirin
      replace: {-O2: -O3}
      add: [-mllvm -cce-aicore-function-stack-size=16000, -mllvm -cce-aicore-addr-transform,
            -mllvm --cce-aicore-or-combine=false, -mllvm -instcombine-code-sinking=false]
    - {drop: [-O*], add: [-O0, -g, --cce-ignore-always-inline=false], when: {debug_level: 2}}
toolchains:
  ccec:
    flags:
      compile:
        - *kirin
        - {add: [--cce-ignore-always-inline=false], when: {debug_level: 2}}
