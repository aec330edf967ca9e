format: 1
name: Ascend610
extends: ascend-v200
description: Ascend 610
flags:
  compile:
    - {drop: [-mllvm -cce-aicore-record-overflow=false], when: {kernel_type: none}}
toolchains:
  cpu-debug:
    values: {simulator: Ascend610}
