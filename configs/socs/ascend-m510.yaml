format: 1
name: ascend-m510
abstract: true
extends: ascend-wide
values:
  npu_arch: 5102
  since_release: 9
  cores: {cube: dav-510r2}
  other_kernel_types: ignore
  unknown_kernel_types: ignore
  untyped: {magic: ELF_AICUBE}
  workspace_offset: true
  intercore_sync: true
flags:
  compile:
    - add: [-mllvm --cce-aicore-jump-expand=true]
  options:
    - replace: {-mllvm -cce-aicore-dcci-before-kernel-end=false: --cce-no-dcache-flush}
