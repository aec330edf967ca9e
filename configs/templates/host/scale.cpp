// kiln compiles this file once for each tiling key, and renames the function to Scale_1 and Scale_2.

extern "C" void scale(const float* x, float* y, int count) {
  for (int i = 0; i < count; ++i) {
    if constexpr (TILING_KEY_VAR == 1) {
      y[i] = x[i] * FACTOR;
    } else {
      y[i] += x[i] * FACTOR;
    }
  }
}
