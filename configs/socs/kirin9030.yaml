format: 1
name: Kirin9030
extends: kirin
description: Kirin 9030
values:
  npu_arch: 3113
  cores: {cube: dav-l311}
  tiling_access:
    staging_call: "copy_gm_to_ubuf_align_v2(buffer, source, 0, 1, blocks * 32, 0, 0, false, 0, 0)"
