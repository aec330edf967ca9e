// Stands in for the liboptiling.so of the operator Times in tests/runtime.

#include <cstdint>
#include <cstdio>
#include <nlohmann/json.hpp>

/// The tiling data are two 64-bit words: 0, and ten times the size of x. Sizes above 8 have a key of their
/// own.
extern "C" void standin_tile_times(const nlohmann::json& call, nlohmann::json& run_info) {
  const nlohmann::json& x = call.at("inputs").at(0);
  const unsigned size = (x.is_array() ? x.at(0) : x).at("shape").at(0);
  if (size > 25) throw std::runtime_error("x is too long");
  char data[33];
  std::snprintf(data, sizeof data, "%016x%02x%014x", 0U, size * 10, 0U);
  run_info.update({{"tiling_key", size > 8 ? 2 : 1},
                   {"tiling_data", data},
                   {"block_dim", size},
                   {"workspaces", nlohmann::json::array({4096})}});
}
