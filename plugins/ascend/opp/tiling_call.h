#pragma once

#include <string>
#include <string_view>

#include "kiln/operator_plugin.h"

// The JSON texts that the vendor's driver exchanges with DoOpTilingForCompile.

namespace kiln::opp {

/// The room that the driver gives a tiling function.
inline constexpr std::size_t kLargestTilingData = 2 << 20;

struct TilingCall {
  /// `support` is a sidecar's `supportInfo`, which declares the operator if no project does.
  TilingCall(const PrebuiltQuery& query, const Value& support, const Value& profile_values);

  std::string inputs;
  std::string outputs;
  std::string attributes;
  std::string extra;
};

/// The sidecar's `compileInfo`, as it is written there.
std::string compile_info_of(const std::string& binary);

/// `status` is what the function returned, and `run_info` what it wrote. Throws if it failed.
Tiling read_tiling_result(const std::string& op_type, std::string_view status, std::string_view run_info);

}  // namespace kiln::opp
