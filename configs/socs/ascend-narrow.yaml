# The chips whose Ascend C line derives from the ccec line.
format: 1
name: ascend-narrow
abstract: true
extends: ascend
flags:
  compile:
    - add: [-mllvm -cce-aicore-mask-opt=false, --cce-mask-opt]
    - {add: [-mllvm -cce-aicore-jump-expand=false], unless: {sanitizer: true}}
    - {add: [--cce-long-call=true], when: {since: 8.5, kernel_type: none}}
