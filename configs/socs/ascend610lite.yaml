format: 1
name: Ascend610Lite
extends: ascend-regbase
description: Ascend 610 Lite
values:
  npu_arch: 3102
  cores: {cube: dav-m310}
  tiling_access:
    staging_call: "copy_gm_to_ubuf_align(buffer, source, 0, 1, bytes, 0, 0, 0, 0)"
toolchains:
  ccec:
    flags:
      compile: [{drop: [--cce-auto-sync=off]}]
  cpu-debug:
    values: {simulator: Ascend610Lite, model: pem_davinci, cce_aicore: 310, chip_macro: __DAV_M310__}
