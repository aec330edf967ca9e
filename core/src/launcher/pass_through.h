#pragma once

#include <string>
#include <vector>

#include "kiln/environment.h"
#include "run/slots.h"

// Runs a call as the build gave it, on the launcher's own streams and in its process group.
// `program` is the file that `argv[0]` stands for.

namespace kiln {

/// Replaces this process. Throws Error if that fails.
[[noreturn]] void exec_program(const std::string& program, const std::vector<std::string>& argv);

/// Waits for room, runs the call, and returns its exit status. After a kill it runs it again, unless
/// it uses a stream.
int run_admitted(const std::string& program, const std::vector<std::string>& argv,
                 const Environment& environment, JobLimiter& limiter, const Cancellation& cancellation);

}  // namespace kiln
