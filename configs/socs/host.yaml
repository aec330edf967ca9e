format: 1
name: host
description: This machine, with its own C++ compiler
toolchain: host
values:
  runtime: host
  packages: host
  compile_options: acl
  jit_default: true
  vector_kernel_types: [AIV_ONLY, VECTORCORE]
  # The number, the macro, the C++ type and the width in bits.
  dtypes:
    float32: 0 DT_FLOAT float 32
    float16: 1 DT_FLOAT16 _Float16 16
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
    bfloat16: 27 DT_BF16 __bf16 16
  formats: {NCHW: 0, NHWC: 1, ND: 2, NC1HWC0: 3, FRACTAL_Z: 4, FRACTAL_NZ: 29}
