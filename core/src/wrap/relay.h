#pragma once

#include <string>
#include <vector>

#include "support/process.h"

namespace kiln {

/// Runs a command as a shell would, on kiln's own streams, and hands it the signals that are sent to kiln.
/// For a process with one thread. Throws Error if the command cannot be started.
ProcessResult run_relaying_signals(const std::string& program, std::vector<std::string> argv,
                                   const Environment& environment);

}  // namespace kiln
