// The device compiler takes this header from the host's GCC.
#include <cstdint>

#include "kernel_operator.h"

extern "C" __global__ __aicore__ void trial(GM_ADDR out, GM_ADDR workspace, GM_ADDR tiling) {
  *reinterpret_cast<__gm__ uint32_t*>(out) = 1;
}
