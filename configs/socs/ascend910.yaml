format: 1
name: Ascend910
extends: ascend-narrow
description: First-generation training chips
note: the first generation, dav-c100; if npu-smi info shows "Ascend910", the chip is an Atlas A3, Ascend910_93
parts: [Ascend910A, Ascend910ProA, Ascend910ProB, Ascend910PremiumA]
aliases: [dav-1001, "1001", "104"]  # 104 is the runtime's chip id.
device_names: [Ascend910B]
values:
  overflow_workspace: true
  npu_arch: 1001
  cores: {cube: dav-c100}
  overflow_status: true
  tiling_access: {block_copy: false}
flags:
  compile:
    - add: &flags [-mllvm -cce-aicore-function-stack-size=16000, -mllvm -cce-aicore-record-overflow=false]
    - {drop: [-O*], add: [-O0, -g], when: {debug_level: 2}}
toolchains:
  ccec:
    flags: {compile: *flags}
  cpu-debug:
    values: {simulator: Ascend910A, model: _pvmodel, cce_aicore: 100, chip_macro: __DAV_C100__}
