# The chips whose Ascend C line has 32 KiB stacks: Atlas A2 and all that came after it.
format: 1
name: ascend-wide
abstract: true
extends: ascend
flags:
  compile:
    - replace: {-O2: -O3}
      add: [-mllvm -cce-aicore-stack-size=0x8000, -mllvm -cce-aicore-function-stack-size=0x8000,
            -mllvm -cce-aicore-record-overflow=false, -mllvm -cce-aicore-addr-transform,
            -mllvm -cce-aicore-dcci-insert-for-scalar=false]
