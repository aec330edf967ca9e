// Stands in for the macros that declare template tiling keys.
// clang-format off
#pragma once
#include "kernel_operator.h"

#define ASCENDC_TPL_AIV_ONLY 0
#define ASCENDC_TPL_AIC_ONLY 1
#define ASCENDC_TPL_MIX_AIV_1_0 4
#define ASCENDC_TPL_MIX_AIC_1_0 5
#define ASCENDC_TPL_MIX_AIC_1_1 6
#define ASCENDC_TPL_MIX_AIC_1_2 7
#define ASCENDC_TPL_AICORE 8
#define ASCENDC_TPL_VECTORCORE 9
#define ASCENDC_TPL_MIX_AICORE 10
#define ASCENDC_TPL_MIX_VECTOR_CORE 11

#define ASCENDC_TPL_UI_RANGE 0
#define ASCENDC_TPL_UI_LIST 1
#define ASCENDC_TPL_UI_MIX 2
#define ASCENDC_TPL_1_BW 1
#define ASCENDC_TPL_2_BW 2
#define ASCENDC_TPL_4_BW 4
#define ASCENDC_TPL_8_BW 8
#define ASCENDC_TPL_INPUT(index) (100000000 + (index))
#define ASCENDC_TPL_OUTPUT(index) (900000000 + (index))

#ifdef ASCENDC_TPL_PRE
#define STANDIN_MARK(...) __VA_ARGS__
#else
#define STANDIN_MARK(...)
#endif

#define ASCENDC_TPL_ARGS_DECL(name, ...) STANDIN_MARK(@@ASCENDC_TPL_ARGS_DECL_##name@@ = {__VA_ARGS__})
#define ASCENDC_TPL_BOOL_DECL(name, ...) STANDIN_MARK(@@ASCENDC_TPL_BOOL_DECL_##name@@ = {__VA_ARGS__})
#define ASCENDC_TPL_BOOL_SEL(name, ...) STANDIN_MARK(@@ASCENDC_TPL_BOOL_SEL_##name@@ = {__VA_ARGS__})
#define ASCENDC_TPL_UINT_DECL(name, ...) STANDIN_MARK(@@ASCENDC_TPL_UINT_DECL_##name@@ = {__VA_ARGS__})
#define ASCENDC_TPL_UINT_SEL(name, ...) STANDIN_MARK(@@ASCENDC_TPL_UINT_SEL_##name@@ = {__VA_ARGS__})
#define ASCENDC_TPL_DTYPE_DECL(name, ...) STANDIN_MARK(@@ASCENDC_TPL_DTYPE_DECL_##name@@ = {__VA_ARGS__})
#define ASCENDC_TPL_DTYPE_SEL(name, ...) STANDIN_MARK(@@ASCENDC_TPL_DTYPE_SEL_##name@@ = {__VA_ARGS__})
#define ASCENDC_TPL_DATATYPE_DECL(name, ...) STANDIN_MARK(@@ASCENDC_TPL_DATATYPE_DECL_##name@@ = {__VA_ARGS__})
#define ASCENDC_TPL_DATATYPE_SEL(name, ...) STANDIN_MARK(@@ASCENDC_TPL_DATATYPE_SEL_##name@@ = {__VA_ARGS__})
#define ASCENDC_TPL_FORMAT_DECL(name, ...) STANDIN_MARK(@@ASCENDC_TPL_FORMAT_DECL_##name@@ = {__VA_ARGS__})
#define ASCENDC_TPL_FORMAT_SEL(name, ...) STANDIN_MARK(@@ASCENDC_TPL_FORMAT_SEL_##name@@ = {__VA_ARGS__})
#define ASCENDC_TPL_KERNEL_TYPE_DECL(name, ...) STANDIN_MARK(@@ASCENDC_TPL_SHARED_KERNEL_TYPE_DECL_##name@@ = {__VA_ARGS__})
#define ASCENDC_TPL_SHARED_KERNEL_TYPE_SEL(name, ...) STANDIN_MARK(@@ASCENDC_TPL_SHARED_KERNEL_TYPE_SEL_##name@@ = {__VA_ARGS__})
#define ASCENDC_TPL_TILING_STRUCT_SEL(name, ...) STANDIN_MARK(@@ASCENDC_TPL_TILING_STRUCT_SEL_##name@@ = {__VA_ARGS__})
#define ASCENDC_TPL_KERNEL_TYPE_SEL(...) STANDIN_MARK(@@ASCENDC_TPL_KERNEL_TYPE_SEL@@ = {__VA_ARGS__})
#define ASCENDC_TPL_DETERMINISTIC_SEL(...) STANDIN_MARK(@@ASCENDC_TPL_DETERMINISTIC_SEL@@ = {__VA_ARGS__})
#define ASCENDC_TPL_SEL(...) STANDIN_MARK(@@ASCENDC_TPL_LISTS@@ = {__VA_ARGS__})
#define ASCENDC_TPL_ARGS_SEL(...) STANDIN_MARK(@@{__VA_ARGS__})

template <int id> struct TypeFromId;
template <> struct TypeFromId<DT_FLOAT> { using type = float; };
template <> struct TypeFromId<DT_FLOAT16> { using type = half; };
template <> struct TypeFromId<DT_INT8> { using type = int8_t; };
template <> struct TypeFromId<DT_INT32> { using type = int32_t; };
template <> struct TypeFromId<DT_UINT8> { using type = uint8_t; };
template <> struct TypeFromId<DT_INT64> { using type = int64_t; };
template <> struct TypeFromId<DT_BF16> { using type = bfloat16_t; };
