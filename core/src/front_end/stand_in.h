#pragma once

#include <string>
#include <vector>

#include "kiln/cancellation.h"
#include "kiln/environment.h"

namespace kiln {

/// A vendor's tool that kiln stands in for.
struct ReplacedTool {
  std::string plugin;              ///< Its FrontEnd. It also names the calls in messages and in the log.
  std::vector<std::string> names;  ///< Under which to look for the vendor's own, in order.
  std::string mode_variable;       ///< Holds "kiln", "compare" or "vendor".
};

/// Throws a configuration Error if `variable` holds no mode.
void check_mode(const std::string& variable, const Environment& environment);

/// Answers one call of `tool`, or hands it to the vendor's own. Returns the exit status, or throws Error.
int stand_in_for(const ReplacedTool& tool, const std::vector<std::string>& arguments, Environment environment,
                 const Cancellation& cancellation);

}  // namespace kiln
