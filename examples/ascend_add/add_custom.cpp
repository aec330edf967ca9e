// z = x + y. Tiling key 1 takes one tile at a time; key 2 overlaps the copies with the arithmetic.
#include "kernel_operator.h"

struct AddTiling {
  uint32_t tiles_per_core;
  uint32_t tile_length;  // In elements. A tile must be a multiple of 32 bytes.
};

template <typename T, int kBuffers>
__aicore__ inline void add_tiles(GM_ADDR x, GM_ADDR y, GM_ADDR z, const AddTiling& tiling) {
  const uint32_t length = tiling.tile_length;
  const uint32_t first = AscendC::GetBlockIdx() * tiling.tiles_per_core * length;
  AscendC::GlobalTensor<T> x_global, y_global, z_global;
  x_global.SetGlobalBuffer((__gm__ T*)x + first);
  y_global.SetGlobalBuffer((__gm__ T*)y + first);
  z_global.SetGlobalBuffer((__gm__ T*)z + first);

  AscendC::TPipe pipe;
  AscendC::TQue<AscendC::TPosition::VECIN, kBuffers> inputs;
  AscendC::TQue<AscendC::TPosition::VECOUT, kBuffers> sums;
  pipe.InitBuffer(inputs, kBuffers, 2 * length * sizeof(T));
  pipe.InitBuffer(sums, kBuffers, length * sizeof(T));

  for (uint32_t at = 0; at < tiling.tiles_per_core * length; at += length) {
    AscendC::LocalTensor<T> pair = inputs.template AllocTensor<T>();
    AscendC::DataCopy(pair, x_global[at], length);
    AscendC::DataCopy(pair[length], y_global[at], length);
    inputs.EnQue(pair);

    pair = inputs.template DeQue<T>();
    AscendC::LocalTensor<T> sum = sums.template AllocTensor<T>();
    AscendC::Add(sum, pair, pair[length], length);
    sums.EnQue(sum);
    inputs.FreeTensor(pair);

    sum = sums.template DeQue<T>();
    AscendC::DataCopy(z_global[at], sum, length);
    sums.FreeTensor(sum);
  }
}

extern "C" __global__ __aicore__ void add_custom(GM_ADDR x, GM_ADDR y, GM_ADDR z, GM_ADDR workspace,
                                                 GM_ADDR tiling) {
  REGISTER_TILING_DEFAULT(AddTiling);
  GET_TILING_DATA(data, tiling);
  if (TILING_KEY_IS(1)) {
    add_tiles<DTYPE_X, 1>(x, y, z, data);
  } else if (TILING_KEY_IS(2)) {
    add_tiles<DTYPE_X, 2>(x, y, z, data);
  }
}
