# An AI core ("cube" here) with a vector core beside it.
format: 1
name: ascend-v200
abstract: true
extends: ascend-narrow
values:
  npu_arch: 2002
  cores: {cube: dav-m200, vec: dav-m200-vec}
  accepted_kernel_types: [AICORE, VECTORCORE, MIX_AICORE, MIX_VECTOR_CORE]
  other_kernel_types: warn
  unknown_kernel_types: warn
  untyped: {meta: 1}
  overflow_status: true
  extra_vector_cores: true
  run_config: true
flags:
  compile:
    - add: [-mllvm -cce-aicore-record-overflow=false]
    - {add: [-D__ENABLE_VECTOR_CORE__], when: {kernel_type: MIX_VECTOR_CORE, core: vec}}
    - {add: [--cce-enable-sanitizer, -g], when: {sanitizer: true}}
    - {drop: [-O*], add: [-O0, -g], when: {debug_level: 2, kernel_type: none}}
toolchains:
  bisheng:
    values: {refused_kernel_types: [VECTORCORE]}
  ccec:
    flags:
      compile: [-mllvm -cce-aicore-fp-ceiling=2]
  cpu-debug:
    values: {simulator: Ascend310P1, model: _pvmodel, cce_aicore: 200, chip_macro: __DAV_M200__}
