// Stands in for the Ascend C library: the macros that discovery reads, and the calls that an entry wrapper
// makes, which leave their arguments in standin_trace.
#pragma once
#include <stddef.h>
#include <stdint.h>

#include "kernel_tiling/kernel_tiling.h"
#ifdef ASCENDC_CPU_DEBUG
#include "stub_def.h"
#endif

#define GM_ADDR __gm__ uint8_t*

struct half {
  uint16_t bits;
};
struct bfloat16_t {
  uint16_t bits;
};

#define DT_FLOAT 0
#define DT_FLOAT16 1
#define DT_INT8 2
#define DT_INT32 3
#define DT_UINT8 4
#define DT_INT64 9
#define DT_BF16 27
#define FORMAT_NCHW 0
#define FORMAT_NHWC 1
#define FORMAT_ND 2
#define FORMAT_FRACTAL_NZ 29

#ifndef TILING_KEY_VAR
extern uint64_t g_tilingKey;
#define TILING_KEY_VAR g_tilingKey
#endif
#define TILING_KEY_IS(key) (TILING_KEY_VAR == (key))

#define STANDIN_PASTE(a, b) a##b
#define STANDIN_JOIN(a, b) STANDIN_PASTE(a, b)

#if STANDIN_RELEASE < 91
#undef __sk__
#endif

#if STANDIN_RELEASE >= 90
// The capabilities, then the addresses of the kernel and of its four parts.
#define SK_BIND(kernel, capabilities, a, b, c, d)                                                 \
  __attribute__((used, section(".standin.sk_bind"))) static void* STANDIN_JOIN(standin_bind_,     \
                                                                               __COUNTER__)[] = { \
      (void*)capabilities, (void*)kernel, (void*)a, (void*)b, (void*)c, (void*)d}
#endif

#ifdef __CHECK_FEATURE_AT_PRECOMPILE
#define STANDIN_FEATURE(name, value) auto __enable_feature_for_compile_##name = value
#define STANDIN_TILING(keys, type) auto __enable_custom_tiling type = keys
#define TILING_KEY_LIST(a, b) (TILING_KEY_VAR == (a) || TILING_KEY_VAR == (b)) "TILING_KEY_LIST"
#define REGISTER_NONE_TILING auto __enable_no_register_custom_tiling ascendc_trigger_tiling_struct = default
#else
#define STANDIN_FEATURE(name, value)
#define TILING_KEY_LIST(a, b) (TILING_KEY_VAR == (a) || TILING_KEY_VAR == (b))
#define REGISTER_NONE_TILING
#if STANDIN_RELEASE >= 85 && !defined(ASCENDC_CPU_DEBUG)
#define STANDIN_TILING(keys, type)                                                             \
  __attribute__((used, section(".ascendc_tiling." #type))) static const uint64_t STANDIN_JOIN( \
      standin_size_, __COUNTER__) = sizeof(type)
#else
#define STANDIN_TILING(keys, type) static_assert(sizeof(type) > 0)
#endif
#endif

#if __NPU_ARCH__ == 3003 || __NPU_ARCH__ == 3113
#define KERNEL_TASK_TYPE(key, type)
#define KERNEL_TASK_TYPE_DEFAULT(type)
#else
#define KERNEL_TASK_TYPE(key, type) STANDIN_FEATURE(key, type)
#define KERNEL_TASK_TYPE_DEFAULT(type) STANDIN_FEATURE(default, type)
#endif
#define ENABLE_DETERMINISTIC() STANDIN_FEATURE(deterministic, 1)
#define REGISTER_TILING_DEFAULT(type) STANDIN_TILING(default, type)
#define REGISTER_TILING_FOR_TILINGKEY(keys, type) STANDIN_TILING(keys, type)

// Before 9.1, dumping is on unless it is switched off, and goes to a buffer that the wrapper must set up.
#if STANDIN_RELEASE < 91 && !defined(ASCENDC_CPU_DEBUG)
#ifndef ASCENDC_DUMP
#define ASCENDC_DUMP 1
#elif ASCENDC_DUMP == 0
#undef ASCENDC_DUMP
#endif
#define STANDIN_DUMP_MARKS(name, bytes) \
  STANDIN_FEATURE(name, 1);             \
  STANDIN_FEATURE(name##BufSize, bytes)
#else
#define STANDIN_DUMP_MARKS(name, bytes)
#endif
#define PRINTF(...)                      \
  do {                                   \
    STANDIN_DUMP_MARKS(printf, 1048576); \
    AscendC::StandinPrint();             \
  } while (0)
#define ascendc_assert(condition)             \
  do {                                        \
    STANDIN_DUMP_MARKS(assert, 1024);         \
    if (!(condition)) AscendC::StandinFail(); \
  } while (0)

struct OpSystemRunCfg {
  uint64_t l2Cacheoffset;
};
#ifdef L2_CACHE_HINT
extern __gm__ struct OpSystemRunCfg g_opSystemRunCfg;
#endif

namespace AscendC {
constexpr int32_t MIX = 0, AIC = 1, AIV = 2;

#if __NPU_ARCH__ == 1001 || __NPU_ARCH__ == 2002
constexpr size_t RESERVED_WORKSPACE = 2 << 20;
#elif __NPU_ARCH__ == 3003 || __NPU_ARCH__ == 3113
constexpr size_t RESERVED_WORKSPACE = 0;
#else
constexpr size_t RESERVED_WORKSPACE = 16 << 20;
#endif

template <bool vector_only = true>
static inline void SyncAll(int = 0) {}

#ifndef ASCENDC_CPU_DEBUG
static inline void SetSysWorkspaceForce(GM_ADDR workspace) {
  standin_trace.system_workspace = (uint64_t)workspace;
}
static inline GM_ADDR GetUserWorkspace(GM_ADDR) {
  ++standin_trace.user_workspace_calls;
  return (GM_ADDR)(standin_trace.system_workspace + RESERVED_WORKSPACE);
}
#if STANDIN_RELEASE < 91
static inline void InitDump(bool mixed, uint32_t) {
  standin_trace.dump_end = standin_trace.system_workspace;
  standin_trace.dump_is_mixed = mixed;
}
static inline void EnableL1Dump() {}
static inline void DumpL1TensorTransferByUB() {
  ++standin_trace.relay_calls;
}
static inline void FinalizeL1TensorDump() {
  ++standin_trace.relay_calls;
}
namespace Simt {
static inline void SetSimtDumpWorkspace(GM_ADDR) {}
}  // namespace Simt
#endif
static inline void StandinPrint() {
#ifdef ASCENDC_DUMP
  standin_trace.printed_before = standin_trace.dump_end;
#endif
}
#ifdef ASCENDC_DUMP_ASSERT_ONLY
static inline void StoreArgsOfInitDump(bool mixed) {
  standin_trace.dump_is_mixed = mixed;
}
#endif
static inline void StandinFail() {
#ifdef ASCENDC_DUMP_ASSERT_ONLY
  InitDump(standin_trace.dump_is_mixed, 0);
#endif
  StandinPrint();
}
template <int index>
static inline void SetHcclContext(GM_ADDR context) {
  standin_trace.hccl_contexts[index] = (uint64_t)context;
}
static inline void WriteBackOverflow(GM_ADDR status) {
  standin_trace.overflow_status = (uint64_t)status;
}
static inline void OOMInit() {
  standin_trace.range_count = 0;
}
template <class T>
static inline void OOMCheckAddrRange(__gm__ T* address, uint64_t size) {
  uint64_t* range = standin_trace.ranges[standin_trace.range_count++];
  range[0] = (uint64_t)address;
  range[1] = size;
}
template <class T>
static inline void OOMCheckTensorListRange(__gm__ T* list, int element) {
  OOMCheckAddrRange(list, element);
}
#endif
}  // namespace AscendC

#if defined(__DAV_CUBE__)
constexpr int32_t g_coreType = AscendC::AIC;
#elif defined(__DAV_VEC__)
constexpr int32_t g_coreType = AscendC::AIV;
#else
constexpr int32_t g_coreType = AscendC::MIX;
#endif
#define ASCEND_IS_AIC constexpr(g_coreType == AscendC::AIC)
#define ASCEND_IS_AIV constexpr(g_coreType == AscendC::AIV)
