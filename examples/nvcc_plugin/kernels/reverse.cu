// Each thread reverses one column of TILING_KEY_VAR rows, which it holds in registers.

extern "C" __global__ void reverse(volatile float* rows) {
  constexpr int kRows = TILING_KEY_VAR;
  float column[kRows];
#pragma unroll
  for (int row = 0; row < kRows; ++row) column[row] = rows[row * 32 + threadIdx.x];
#pragma unroll
  for (int row = 0; row < kRows; ++row) rows[row * 32 + threadIdx.x] = column[kRows - 1 - row];
}
