#include <cstdio>

// The kernel Scale, once for each of its keys.
extern "C" int Scale_1(int x);
extern "C" int Scale_2(int x);

int main() {
  std::printf("%d %d\n", Scale_1(7), Scale_2(7));
}
