// Stands in for the matmul library. As in the real toolkit, kernel_operator.h does not include it.
#pragma once
#include "kernel_operator.h"

namespace AscendC {
struct KfcServer {};

#ifndef ASCENDC_CPU_DEBUG
static inline void clearWorkspace(GM_ADDR workspace) {
  standin_trace.cleared_workspace = (uint64_t)workspace;
}
#endif
}  // namespace AscendC
namespace matmul = AscendC;

#define REGIST_MATMUL_OBJ(...) [[maybe_unused]] AscendC::KfcServer standin_server
