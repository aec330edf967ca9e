// The tiling data of RowSums, which its tiling function writes and its kernel reads.
#pragma once

#include <stdint.h>

struct RowSumsTiling {
  int64_t rows;
  int64_t columns;
};

enum RowSumsKey { kShortRows = 1, kLongRows = 2 };

/// The number of partial sums that the workspace holds for a long row.
constexpr int64_t kLanes = 16;
