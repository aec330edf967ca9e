// c = a * b for square matrices, in blocks of ROWS by COLUMNS that stay in registers.

#include <cstddef>

static_assert(ROWS * COLUMNS <= 256, "the block would not fit in the registers");

extern "C" int matmul(const float* a, const float* b, float* c, std::size_t n) {
  if (n % ROWS != 0 || n % COLUMNS != 0) return 1;
  for (std::size_t row = 0; row < n; row += ROWS) {
    for (std::size_t column = 0; column < n; column += COLUMNS) {
      float block[ROWS][COLUMNS] = {};
      for (std::size_t k = 0; k < n; ++k) {
        for (int i = 0; i < ROWS; ++i) {
          for (int j = 0; j < COLUMNS; ++j) block[i][j] += a[(row + i) * n + k] * b[k * n + column + j];
        }
      }
      for (int i = 0; i < ROWS; ++i) {
        for (int j = 0; j < COLUMNS; ++j) c[(row + i) * n + column + j] = block[i][j];
      }
    }
  }
  return 0;
}
