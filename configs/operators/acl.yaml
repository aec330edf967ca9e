# The options of aclSetCompileopt. docs/operator-compiler.md explains the keys.
# One with neither a role nor effects concerns graphs, and is only recorded.
format: 1
prefix: ACL_
options:
  precision_mode:
    number: 0
    default: allow_fp32_to_fp16
    values: [force_fp16, force_fp32, cube_fp16in_fp32out, allow_fp32_to_fp16, must_keep_origin_dtype,
             allow_mix_precision, allow_mix_precision_fp16, allow_mix_precision_bf16, allow_fp32_to_bf16]
  aicore_num: {number: 1, type: number}
  auto_tune_mode: {number: 2, refused: "the vendor has withdrawn this option; leave it unset"}
  op_select_impl_mode:
    number: 3
    role: mode
    default: high_precision
    values: [high_precision, high_performance, high_precision_for_all, high_performance_for_all]
  optypelist_for_implmode: {number: 4, role: mode_types, type: names}
  op_debug_level:
    number: 5
    role: keep_files
    default: 0
    values: [0, 1, 2, 3, 4]
    on: [1, 2, 3, 4]
    effects:
      1: {bisheng: {debug_level: 1}}
      2: {bisheng: {debug_level: 2, debug: [ccec_O0, ccec_g]}, host: {options: [-O0, -g]}}
      3: {bisheng: {debug_level: 3}}
      4: {bisheng: {debug_level: 4}}
  debug_dir: {number: 6, role: keep_folder, type: folder, variable: ASCEND_WORK_PATH, default: kernel_meta}
  op_compiler_cache_mode:
    {number: 7, role: cache_mode, default: enable, values: [enable, force, disable], on: [enable, force]}
  op_compiler_cache_dir: {number: 8, role: cache_folder, type: folder}
  op_performance_mode: {number: 9, default: normal, values: [normal, high]}
  op_jit_compile: {number: 10, role: jit, default_from: jit_default, values: [enable, disable], on: [enable]}
  op_deterministic:
    number: 11
    role: deterministic
    default: 0
    values: [0, 1]
    on: [1]
    effects:
      0: {any: {deterministic: false}}
      1: {any: {deterministic: true}}
  customize_dtypes: {number: 12, type: file}
  op_precision_mode: {number: 13, role: mode_file, type: file}
  allow_hf32: {number: 14, values: [true, false]}
  precision_mode_v2:
    number: 15
    default: fp16
    values: [fp16, origin, cube_fp16in_fp32out, mixed_float16, mixed_bfloat16, mixed_hif8, cube_hif8]
  op_debug_option:
    number: 16
    values: [oom]
    effects:
      oom: {bisheng: {debug: [oom]}, host: {defines: {ASCENDC_OOM: 1}}}
# The numbers are those in a package's lookup keys.
modes:
  high_performance: &performance {number: 1, effects: {any: {defines: {HIGH_PERFORMANCE: 1}}}}
  high_precision: &precision {number: 2, effects: {any: {defines: {HIGH_PRECISION: 1}}}}
  high_performance_for_all: *performance
  high_precision_for_all: *precision
  super_performance: {number: 3}
  support_out_of_bound_index: {number: 4}
  enable_float_32_execution: {number: 5}
  enable_hi_float_32_execution: {number: 6}
  keep_fp16: {number: 7}
