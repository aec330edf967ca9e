#pragma once

#include <string>
#include <vector>

#include "engine/call_log.h"

namespace kiln {

/// What kiln did in a build, in a few lines. Calls about a file that one of `probes` matches are left out.
std::vector<std::string> summarise(std::vector<LoggedCall> calls, const std::vector<std::string>& probes,
                                   bool build_failed);

}  // namespace kiln
