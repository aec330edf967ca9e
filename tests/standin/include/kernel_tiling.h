// Stands in for the tiling structs of the toolkit's library. The fields are not the real ones.
#pragma once
#include <stdint.h>

#include "standin_release.h"

#if STANDIN_RELEASE >= 85
namespace AscendC::tiling {
#endif

struct TCubeTiling {
  int32_t usedCoreNum = 0, M = 0, N = 0, Ka = 0;
};

// Its size is no multiple of 8.
struct SoftMaxTiling {
  uint32_t srcM = 0, srcK = 0, srcSize = 0;
};

#if STANDIN_RELEASE >= 85
}
using AscendC::tiling::SoftMaxTiling;
using AscendC::tiling::TCubeTiling;
#endif
