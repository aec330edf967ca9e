// y = x to a power. With the tiling data as constants, the compiler unrolls both loops.

#include <cstdint>

struct Tiling {
  std::int32_t count;
  std::int32_t exponent;
};

extern "C" void power(const float* x, float* y, [[maybe_unused]] const Tiling* given) {
#ifdef KILN_TILING
  const Tiling tiling = KILN_TILING(Tiling);
#else
  const Tiling tiling = *given;
#endif
  for (int i = 0; i < tiling.count; ++i) {
    y[i] = 1;
    for (int step = 0; step < tiling.exponent; ++step) y[i] *= x[i];
  }
}
