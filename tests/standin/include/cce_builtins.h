// Stands in for what the device compiler knows without any #include.
#pragma once
#pragma clang system_header
#include <stddef.h>
#include <stdint.h>

// Distinct address spaces, so that mixing them up is an error as it is on the device.
#define __gm__ __attribute__((address_space(1)))
#define __ubuf__ __attribute__((address_space(2)))
#define __aicore__
#define __sk__
#define __global__ __attribute__((cce_kernel))
#define cce_kernel used

enum pipe_t { PIPE_S, PIPE_MTE2, PIPE_ALL };
enum event_t { EVENT_ID0 };

// Mirrored by Trace in binary.py.
struct StandinTrace {
  uint64_t system_workspace, user_workspace_calls, cleared_workspace, ffts_address, hccl_contexts[2];
  uint64_t dump_end, dump_is_mixed, printed_before, relay_calls;
  uint64_t overflow_status, staged_bytes, staged_at, range_count, ranges[16][2];
};
extern "C" {
// A test of a relocatable entry points this at the arguments.
__attribute__((weak)) uint64_t standin_parameter_base;
__attribute__((weak)) StandinTrace standin_trace;
__attribute__((weak)) uint64_t standin_unified_buffer[256 * 1024 / 8];
}

static inline uint64_t get_imm(uint64_t offset) {
  standin_trace.staged_at = offset;
  return (uint64_t)standin_unified_buffer + offset;
}
static inline uint64_t get_para_base() {
  return standin_parameter_base;
}
static inline void set_ffts_base_addr(uint64_t address) {
  standin_trace.ffts_address = address;
}
static inline void icache_preload(int64_t) {}
static inline void set_flag(pipe_t, pipe_t, event_t) {}
static inline void wait_flag(pipe_t, pipe_t, event_t) {}
static inline void pipe_barrier(pipe_t) {}

#if __NPU_ARCH__ != 1001
template <class Byte>
static inline void copy_data_align64(uint8_t* to, Byte* from, uint64_t bytes) {
  __builtin_memcpy(to, (const void*)from, bytes);
}
#endif

// Each generation has its own instruction for filling the unified buffer.
static inline void standin_stage(__ubuf__ void* to, const __gm__ void* from, uint64_t bytes) {
  __builtin_memcpy((void*)to, (const void*)from, bytes);
  standin_trace.staged_bytes += bytes;
}
#if __NPU_ARCH__ == 3510 || __NPU_ARCH__ == 5102
static inline void copy_gm_to_ubuf_align_v2(__ubuf__ uint8_t* to, __gm__ uint8_t* from, int, int,
                                            uint32_t bytes, int, int, bool, int, int, int) {
  standin_stage(to, from, bytes);
}
#elif __NPU_ARCH__ == 3113
static inline void copy_gm_to_ubuf_align_v2(__ubuf__ uint8_t* to, __gm__ uint8_t* from, int, int,
                                            uint32_t bytes, int, int, bool, int, int) {
  standin_stage(to, from, bytes);
}
#elif __NPU_ARCH__ == 3102
static inline void copy_gm_to_ubuf_align(__ubuf__ uint8_t* to, __gm__ uint8_t* from, int, int, uint32_t bytes,
                                         int, int, int, int) {
  standin_stage(to, from, bytes);
}
#else
static inline void copy_gm_to_ubuf(__ubuf__ void* to, const __gm__ void* from, int, int, uint32_t blocks, int,
                                   int) {
  standin_stage(to, from, blocks * 32);
}
#endif
