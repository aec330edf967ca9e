// y = the sum of each row of x. Each tiling key is a kernel of its own.

#include "row_sums.h"

extern "C" void row_sums(const float* x, float* y, float* workspace, const RowSumsTiling* tiling) {
  for (int64_t row = 0; row < tiling->rows; ++row, x += tiling->columns) {
    y[row] = 0;
    if constexpr (TILING_KEY_VAR == kShortRows) {
      for (int64_t column = 0; column < tiling->columns; ++column) y[row] += x[column];
    } else {
      for (int64_t lane = 0; lane < kLanes; ++lane) workspace[lane] = 0;
      for (int64_t column = 0; column < tiling->columns; ++column) workspace[column % kLanes] += x[column];
      for (int64_t lane = 0; lane < kLanes; ++lane) y[row] += workspace[lane];
    }
  }
}
