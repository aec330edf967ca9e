// Tiling key 1 sets y to x * FACTOR, and key 2 adds that to y. To stay short, the kernel is for one block and
// takes one element at a time. kiln's examples/ascend_add shows the vector instructions.
#include "kernel_operator.h"

// What the host passes to each launch.
struct ScaleTiling {
  uint32_t count;
};

extern "C" __global__ __aicore__ void scale(GM_ADDR x, GM_ADDR y, GM_ADDR workspace, GM_ADDR tiling) {
  REGISTER_TILING_DEFAULT(ScaleTiling);
  GET_TILING_DATA(data, tiling);
  __gm__ DTYPE_X* from = reinterpret_cast<__gm__ DTYPE_X*>(x);
  __gm__ DTYPE_Y* to = reinterpret_cast<__gm__ DTYPE_Y*>(y);
  if (TILING_KEY_IS(1)) {
    for (uint32_t i = 0; i < data.count; ++i) to[i] = from[i] * FACTOR;
  } else if (TILING_KEY_IS(2)) {
    for (uint32_t i = 0; i < data.count; ++i) to[i] += from[i] * FACTOR;
  }
}
