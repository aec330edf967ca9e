# What all Ascend chips share. docs/ascend.md explains the values.
format: 1
name: ascend
abstract: true
extends: ascend-releases
toolchain: bisheng
values:
  super_kernel: false
  workspace_offset: false
  ffts: false
  overflow_status: false
  overflow_workspace: false
  run_config: false
  binary_metadata: false
  dump_assembly: false
  intercore_sync: false
  impl_mode_macro: false
  sanitizer: false
  dump_cores: 75
  simt_dump_bytes: 0
  relayed_dump: false
  jit_default: true
  runtime: acl
  packages: opp
  compile_options: acl
  devices_without_handles: [Ascend910_96]
  vector_kernel_types: [AIV_ONLY, VECTORCORE]
  since_release: "8.1"
  accepted_kernel_types: []
  other_kernel_types: refuse
  unknown_kernel_types: refuse
  untyped: {core_type: AiCore, magic: ELF}
  kernel_types:
    AIV_ONLY: {number: 0, meta: 3, cores: vec, ratio: "0:1", core_type: VectorCore, unit: AIV, magic: ELF_AIVEC}
    AIC_ONLY: {number: 1, meta: 2, cores: cube, ratio: "1:0", core_type: AiCore, unit: AIC, magic: ELF_AICUBE}
    MIX_AIV_1_0: {number: 4, meta: 5, cores: vec, ratio: "0:1", core_type: MIX, mixed: true}
    MIX_AIC_1_0: {number: 5, meta: 4, cores: cube, ratio: "1:0", core_type: MIX, mixed: true}
    MIX_AIC_1_1: {number: 6, meta: 4, cores: [cube, vec], ratio: "1:1", core_type: MIX, mixed: true}
    MIX_AIC_1_2: {number: 7, meta: 4, cores: [cube, vec], ratio: "1:2", core_type: MIX, mixed: true}
    AICORE: {number: 8, meta: 1, cores: cube, ratio: "1:0", core_type: AiCore}
    VECTORCORE: {number: 9, meta: 1, cores: vec, ratio: "0:1", core_type: VectorCore, magic: ELF_AIVEC}
    MIX_AICORE: {number: 10, meta: 1, cores: [cube, vec], ratio: "1:1", core_type: MIX_AICORE, mixed: true}
    MIX_VECTOR_CORE: {number: 11, meta: 1, cores: [cube, vec], ratio: "1:1", core_type: MIX_VECTOR_CORE, mixed: true}
  # Declarations in these files are the toolkit's own, not the kernel's.
  toolkit_sources: [bisheng_compiler, ccec_compiler, tikcpp/tikcfw, x86_64-linux/ascendc/, x86_64-linux/asc/,
                    aarch64-linux/ascendc/, aarch64-linux/asc/, tikicpulib,
                    gnu/bits, include/c++, kernel_tiling/kernel_tiling.h]
  # Searched last, if the toolkit has them. The vendor's operator repositories include from here.
  # CANN 9.1 moved op_kernel/ from the first to the second.
  optional_include_folders: [pkg_inc/op_common, include/op_common]
  init_value_dtypes: [float16, float32, int8, int16, int32, int64, uint8, uint16, uint32, uint64]
  # The number, the macro, the C++ type and the width in bits.
  dtypes:
    float32: 0 DT_FLOAT float 32
    float16: 1 DT_FLOAT16 half 16
    int8: 2 DT_INT8 int8_t 8
    int32: 3 DT_INT32 int32_t 32
    uint8: 4 DT_UINT8 uint8_t 8
    int16: 6 DT_INT16 int16_t 16
    uint16: 7 DT_UINT16 uint16_t 16
    uint32: 8 DT_UINT32 uint32_t 32
    int64: 9 DT_INT64 int64_t 64
    uint64: 10 DT_UINT64 uint64_t 64
    double: 11 DT_DOUBLE double 64
    bool: 12 DT_BOOL bool 8
    string: 13 DT_STRING unknown 0
    complex64: 16 DT_COMPLEX64 complex64 64
    complex128: 17 DT_COMPLEX128 unknown 0
    qint8: 18 DT_QINT8 unknown 0
    qint16: 19 DT_QINT16 unknown 0
    qint32: 20 DT_QINT32 unknown 0
    quint8: 21 DT_QUINT8 unknown 0
    quint16: 22 DT_QUINT16 unknown 0
    bfloat16: 27 DT_BF16 bfloat16_t 16
    int4: 29 DT_INT4 int4b_t 4
    uint1: 30 DT_UINT1 uint1b_t 1
    int2: 31 DT_INT2 int2b_t 2
    complex32: 33 DT_COMPLEX32 complex32 32
    hifloat8: 34 DT_HIFLOAT8 hifloat8_t 8
    float8_e5m2: 35 DT_FLOAT8_E5M2 fp8_e5m2_t 8
    float8_e4m3fn: 36 DT_FLOAT8_E4M3FN fp8_e4m3fn_t 8
    float8_e8m0: 37 DT_FLOAT8_E8M0 fp8_e8m0_t 8
    float4_e2m1: 40 DT_FLOAT4_E2M1 fp4x2_e2m1_t 4
    float4_e1m2: 41 DT_FLOAT4_E1M2 fp4x2_e1m2_t 4
  formats: {NCHW: 0, NHWC: 1, ND: 2, NC1HWC0: 3, FRACTAL_Z: 4, NC1C0HWPAD: 5, NHWC1C0: 6, FSR_NCHW: 7,
            FRACTAL_DECONV: 8, C1HWNC0: 9, FRACTAL_DECONV_TRANSPOSE: 10, FRACTAL_DECONV_SP_STRIDE_TRANS: 11,
            NC1HWC0_C04: 12, FRACTAL_Z_C04: 13, CHWN: 14, FRACTAL_DECONV_SP_STRIDE8_TRANS: 15, HWCN: 16,
            NC1KHKWHWC0: 17, BN_WEIGHT: 18, FILTER_HWCK: 19, HASHTABLE_LOOKUP_LOOKUPS: 20,
            HASHTABLE_LOOKUP_KEYS: 21, HASHTABLE_LOOKUP_VALUE: 22, HASHTABLE_LOOKUP_OUTPUT: 23,
            HASHTABLE_LOOKUP_HITS: 24, C1HWNCoC0: 25, MD: 26, NDHWC: 27, FRACTAL_ZZ: 28, FRACTAL_NZ: 29, NCDHW: 30,
            DHWCN: 31, NDC1HWC0: 32, FRACTAL_Z_3D: 33, CN: 34, NC: 35, DHWNC: 36, FRACTAL_Z_3D_TRANSPOSE: 37,
            FRACTAL_ZN_LSTM: 38, FRACTAL_Z_G: 39, ND_RNN_BIAS: 43, FRACTAL_ZN_RNN: 44, NYUV: 45, NYUV_A: 46,
            NCL: 47, FRACTAL_Z_WINO: 48, C1HWC0: 49, FRACTAL_NZ_C0_16: 50, FRACTAL_NZ_C0_32: 51,
            FRACTAL_NZ_C0_2: 52, FRACTAL_NZ_C0_4: 53, FRACTAL_NZ_C0_8: 54}
  plain_formats: [NCHW, NHWC, HWCN, NDHWC, NCDHW, DHWCN, NC, NCL]
