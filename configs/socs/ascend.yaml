# What all Ascend chips share. docs/ascend.md explains the values.
format: 1
name: ascend
abstract: true
toolchain: bisheng
values:
  super_kernel: false
  workspace_offset: false
  ffts: false
  overflow_status: false
  run_config: false
  binary_metadata: false
  dump_assembly: false
  intercore_sync: false
  sanitizer: false
  dump_cores: 75
  jit_default: true
  since_release: 8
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
  toolkit_sources: [bisheng_compiler, ccec_compiler, tikcpp/tikcfw, ascendc/include/, /asc/impl/, /asc/include/,
                    tikicpulib, gnu/bits, include/c++, kernel_tiling/kernel_tiling.h]
  # Each is "NUMBER DT_TAG C++-TYPE".
  dtypes:
    float32: 0 FLOAT float
    float16: 1 FLOAT16 half
    int8: 2 INT8 int8_t
    int32: 3 INT32 int32_t
    uint8: 4 UINT8 uint8_t
    int16: 6 INT16 int16_t
    uint16: 7 UINT16 uint16_t
    uint32: 8 UINT32 uint32_t
    int64: 9 INT64 int64_t
    uint64: 10 UINT64 uint64_t
    double: 11 DOUBLE double
    bool: 12 BOOL bool
    string: 13 STRING unknown
    complex64: 16 COMPLEX64 complex64
    complex128: 17 COMPLEX128 unknown
    qint8: 18 QINT8 unknown
    qint16: 19 QINT16 unknown
    qint32: 20 QINT32 unknown
    quint8: 21 QUINT8 unknown
    quint16: 22 QUINT16 unknown
    bfloat16: 27 BF16 bfloat16_t
    int4: 29 INT4 int4b_t
    uint1: 30 UINT1 uint1b_t
    int2: 31 INT2 int2b_t
    complex32: 33 COMPLEX32 complex32
    hifloat8: 34 HIFLOAT8 hifloat8_t
    float8_e5m2: 35 FLOAT8_E5M2 fp8_e5m2_t
    float8_e4m3fn: 36 FLOAT8_E4M3FN fp8_e4m3fn_t
    float8_e8m0: 37 FLOAT8_E8M0 fp8_e8m0_t
    float4_e2m1: 40 FLOAT4_E2M1 fp4x2_e2m1_t
    float4_e1m2: 41 FLOAT4_E1M2 fp4x2_e1m2_t
  formats: {NCHW: 0, NHWC: 1, ND: 2, NC1HWC0: 3, FRACTAL_Z: 4, NC1HWC0_C04: 12, FRACTAL_Z_C04: 13, HWCN: 16,
            NDHWC: 27, FRACTAL_NZ: 29, NCDHW: 30, DHWCN: 31, NDC1HWC0: 32, FRACTAL_Z_3D: 33, NC: 35, NCL: 47}
