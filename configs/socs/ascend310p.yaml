format: 1
name: Ascend310P
extends: ascend-v200
description: Atlas inference cards (300I)
parts: [Ascend310P1, Ascend310P3, Ascend310P5, Ascend310P7, Ascend310P3Vir01, Ascend310P3Vir02,
        Ascend310P3Vir04, Ascend310P3Vir08]
aliases: [300I, 300I Duo, 300I Pro, 310I Pro, dav-2002, "2002"]
values:
  tiling_access: {const_data: false}
  overflow_workspace: true
  sanitizer: true
  sanitizer_stubs: [tools/mssanitizer/lib64/libsanitizer_stub_dav-m200.a,
                    tools/mssanitizer/lib64/libsanitizer_stub_dav-m200-vec.a]
ladders: &ladders
  default:
    - {requires: [-O0, --cce-enable-sanitizer], replace: {-O0: -O2}}
    - {requires: [-O0, -g], replace: {-O0: -O2}, drop: [-g]}
    - set: [-mllvm -disable-machine-licm, -mllvm -cce-aicore-function-stack-size=16000,
            -mllvm -cce-aicore-jump-expand=true]
      unless: {option: -cce-aicore-function-stack-size=*}
    - set: [-mllvm -disable-machine-licm, -mllvm -cce-aicore-jump-expand=true]
    - set: [-mllvm -disable-lsr, -fno-unroll-loops]
toolchains:
  ccec:
    values: {sanitizer_stubs: [tools/mssanitizer/lib64/libsanitizer_stub_dav-m200.a]}
    flags:
      compile: [-mllvm -cce-aicore-record-overflow=false]
    ladders: *ladders
