#include <cstdint>

extern "C" std::uint64_t trial() {
  return TILING_KEY_VAR;
}
