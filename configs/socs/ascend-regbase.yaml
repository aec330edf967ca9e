# One core with a register-based vector unit.
format: 1
name: ascend-regbase
abstract: true
extends: ascend-narrow
flags:
  compile:
    - add: &flags [-mllvm -cce-aicore-function-stack-size=16000, -mllvm -cce-aicore-addr-transform,
                   -mllvm --cce-aicore-or-combine=false, -mllvm -instcombine-code-sinking=false]
    - {replace: {-O2: -O3}, drop: [--cce-mask-opt], when: {binary: dynamic}}
    - {drop: [-O*], add: [-O0, -g, --cce-ignore-always-inline=false], when: {debug_level: 2, binary: static}}
toolchains:
  ccec:
    flags:
      compile:
        - add: *flags
        - -Xclang -fcce-vf-vl=256
        - {add: [--cce-ignore-always-inline=false], when: {debug_level: 2}}
