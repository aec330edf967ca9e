#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "kiln/plugin.h"

namespace kiln {

/// Answers `--soc auto`.
class DeviceProbe {
 public:
  static constexpr int kVersion = 1;
  static constexpr const char* kName = "DeviceProbe";

  /// Runs a program from PATH under a time limit. Gives its output, or nothing if its exit status is not 0.
  /// Throws Error if it is missing or hangs.
  using Ask = std::function<std::optional<std::string>(const std::vector<std::string>& argv)>;

  virtual ~DeviceProbe() = default;
  /// The name of this machine's chip as the device reports it. Throws Error if it cannot tell.
  virtual std::string detect(const Ask& ask) const = 0;
};

}  // namespace kiln
