#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "cann/generate/host_tiling.h"
#include "cann/scan/discovery.h"
#include "kiln/toolchain.h"

namespace kiln::cann {

/// What `opc` decides for a binary that an operator's script describes. The script's options then hold all
/// of the operands' macros, and the caller completes the sidecar.
struct ScriptCall {
  using WithHostTiling = std::function<void(Steps&, const HostTiling&)>;

  bool auto_sync = true;
  /// The values of the options that overrule the driver's flags. Those flags overrule all other options but
  /// -O.
  std::set<std::string> overruling_options;
  bool input_placeholders = false;
  bool output_placeholders = false;
  /// Behind the outputs, the launch passes a buffer for the shapes that the kernel computes.
  bool takes_output_shapes = false;
  /// As ScanOptions::template_values.
  std::map<std::string, std::vector<std::uint64_t>> template_values;
  /// Edits what discovery found. Then it calls `next`, with the host's structs if the kernel needs them.
  std::function<void(Steps&, Discovery&, const WithHostTiling& next)> complete;
};

}  // namespace kiln::cann
