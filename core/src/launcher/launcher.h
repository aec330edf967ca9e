#pragma once

#include <string>
#include <vector>

#include "kiln/cancellation.h"
#include "kiln/environment.h"

namespace kiln {

/// Stands in for one call of a compiler by a foreign build: `argv` is the compiler and its arguments.
/// Writes to this process's stdout and stderr, and returns the compiler's exit status; a call that
/// needs nothing of kiln replaces the process. Throws Error for a bad setting or a missing compiler.
int launch(std::vector<std::string> argv, Environment environment, const Cancellation& cancellation);

}  // namespace kiln
