#pragma once

#include <string>
#include <vector>

#include "kiln/session.h"
#include "kiln/toolchain.h"

namespace kiln {

/// A finding, and what it is about.
struct Check {
  std::string topic;  ///< "cache", "plugins", "profiles", "toolchain", "flag", "watch" or "trial".
  Finding finding;
  std::vector<std::string> socs;  ///< All of which it is true; empty if it concerns none.
  std::string profile_override;   ///< The text of a profile that cures it, if there is one.
  std::string command;            ///< Of a tool that failed, and what it printed.
  std::string output;
};

std::string to_string(Finding::Level level);

struct CheckupRequest {
  std::vector<std::string> socs;  ///< Empty for all; it is then no error if some cannot be built for here.
  std::string toolchain;          ///< Empty for each SoC's own.
  Cancellation cancellation;
};

/// Checks kiln's set-up, and each SoC's toolchain.
std::vector<Check> check_up(const CheckupRequest& request, const Environment& environment);

/// A report to attach to a bug.
std::string to_json(const std::vector<Check>& checks);

}  // namespace kiln
