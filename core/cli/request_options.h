#pragma once

#include <string>
#include <vector>

#include "cli/command.h"
#include "cli/console.h"
#include "kiln/session.h"

namespace kiln::cli {

/// The options that `build` and `plan` share.
struct RequestOptions {
  std::string file = "kiln.yaml";
  BuildRequest request;
  unsigned jobs = 0;
  std::string cache_mode;
  std::string runner;
  std::vector<std::string> macros;
  bool verbose = false;
  bool quiet = false;

  std::vector<Option> declare();
  Console::Verbosity verbosity() const;
  /// With the macros.
  Project project() const;
  /// `console` outlives the session.
  Session open_session(Console& console) const;
};

}  // namespace kiln::cli
