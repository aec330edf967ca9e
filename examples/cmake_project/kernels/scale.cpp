#include "factor.h"

extern "C" int scale(int x) {
  return x * kFactor * TILING_KEY_VAR;
}
