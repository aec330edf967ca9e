// y = the elements of x above a threshold. Only the kernel can tell how many those are.

#include <stdint.h>

struct Shape {
  int64_t rank;
  int64_t sizes[8];
};

// The standard tiling data: a shape for each operand, then the attributes.
struct Tiling {
  Shape x;
  Shape y;
  double threshold;
};

extern "C" void keep_above(const DTYPE_X* x, DTYPE_Y* y, void* /*workspace*/, Tiling* given) {
#ifdef KILN_TILING
  const Tiling tiling = KILN_TILING(Tiling);
#else
  const Tiling tiling = *given;
#endif
  int64_t count = 1;
  for (int64_t axis = 0; axis < tiling.x.rank; ++axis) count *= tiling.x.sizes[axis];
  int64_t kept = 0;
  for (int64_t i = 0; i < count; ++i) {
    if (x[i] > tiling.threshold) y[kept++] = x[i];
  }
  given->y = {1, {kept}};
}
