// Calls both variants of the kernel. After `kiln build`:
//   c++ main.cpp kiln-out/host/Scale.so -o main && ./main

#include <cstdio>

extern "C" void Scale_1(const float* x, float* y, int count);
extern "C" void Scale_2(const float* x, float* y, int count);

int main() {
  const float x[3] = {1, 2, 3};
  float y[3] = {};
  Scale_1(x, y, 3);
  std::printf("key 1: %g %g %g\n", y[0], y[1], y[2]);
  Scale_2(x, y, 3);
  std::printf("key 2: %g %g %g\n", y[0], y[1], y[2]);
}
