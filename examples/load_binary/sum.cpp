#include <cstdint>

extern "C" void sum(const std::int32_t* values, std::uint64_t count, std::int32_t* total) {
  *total = 0;
  for (std::uint64_t i = 0; i < count; ++i) *total += values[i];
}
