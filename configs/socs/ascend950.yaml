format: 1
name: Ascend950
extends: ascend-c310
description: Ascend 950 (A5)
parts: [Ascend950PR_9599, Ascend950PR_9589, Ascend950PR_958a, Ascend950PR_958b, Ascend950PR_9579,
        Ascend950PR_957b, Ascend950PR_957bx, Ascend950PR_957c, Ascend950PR_957d, Ascend950PR_950z,
        Ascend950DT_957*, Ascend950DT_958*, Ascend950DT_9591, Ascend950DT_9592, Ascend950DT_9595,
        Ascend950DT_9596, Ascend950DT_95A1, Ascend950DT_95A2, Ascend950DT_950x, Ascend950DT_950y]
aliases: [A5, A5 PR, A5 DT, Ascend950PR, Ascend950DT, Ascend910_95, Ascend910_95*, dav-3510, "3510", arch35,
          dav-3101]
values:
  super_kernel: true
  workspace_offset: true
  intercore_sync: true
  sanitizer: true
  releases: {"8.1": {former_name: Ascend910_95}, "9.0": {former_name: ""}}
flags:
  compile:
    - {add: [-gline-tables-only], when: {sanitizer: true}}
  asc:
    - &former_arch {set: [--npu-arch=dav-3101], unless: {since: 9.0}}
  jit:
    - *former_arch
toolchains:
  ccec:
    values: {sanitizer: false}
    flags:
      compile:
        - drop: [--cce-auto-sync=off]
          add: [-mllvm -cce-aicore-function-stack-size=16000, -mllvm -cce-aicore-addr-transform,
                -mllvm --cce-aicore-or-combine=false, -mllvm -instcombine-code-sinking=false,
                -Xclang -fcce-vf-vl=256]
        - {add: [--cce-long-scbz=true, --cce-simd-vf-fusion=false], when: {since: 9.0}}
        - {set: [--cce-aicore-arch=dav-c310], when: {release: 8.1}}
        - {add: [--cce-ignore-always-inline=false], when: {debug_level: 2}}
