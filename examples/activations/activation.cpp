// One source, three kernels: kiln compiles it once for each key, as Activation_1 to Activation_3.

#include <cstddef>

extern "C" void activation(const float* x, float* y, std::size_t count) {
  for (std::size_t i = 0; i < count; ++i) {
    if constexpr (TILING_KEY_VAR == 1) {
      y[i] = x[i] > 0 ? x[i] : 0;
    } else if constexpr (TILING_KEY_VAR == 2) {
      y[i] = x[i] > 0 ? x[i] : LEAK * x[i];
    } else {
      y[i] = x[i] * x[i];
    }
  }
}
