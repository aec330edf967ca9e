format: 1
name: ascend-m510
abstract: true
extends: ascend-wide
values:
  npu_arch: 5102
  impl_mode_macro: true
  since_release: "8.5"
  feature_releases: {workspace_offset: "9.0"}
  cores: {cube: dav-510r2}
  other_kernel_types: ignore
  unknown_kernel_types: ignore
  untyped: {magic: ELF_AICUBE}
  tiling_access:
    staging_call: "copy_gm_to_ubuf_align_v2(buffer, source, 0, 1, blocks * 32, 0, 0, false, 0, 0, 0)"
  workspace_offset: true
  intercore_sync: true
flags:
  compile:
    - add: [-mllvm --cce-aicore-jump-expand=true]
    - {add: [-D__NPU_ARCH__=5102, -mllvm -cce-aicore-dcci-before-kernel-end=false], unless: {since: 9.1}}
    - {add: [-DHIGH_PERFORMANCE_], requires: [-DHIGH_PERFORMANCE=1]}
  options:
    - replace: {-mllvm -cce-aicore-dcci-before-kernel-end=false: --cce-no-dcache-flush}
