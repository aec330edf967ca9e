#pragma once

#include <string>
#include <string_view>

#include "kiln/jit.h"

namespace kiln {

/// Loads a shared library from sealed memory, so that nothing that happens to a file can harm it.
/// Each call makes a new instance. Throws a link Error if it does not load or lacks `entry`.
Kernel load_kernel(std::string_view library, const std::string& entry);

}  // namespace kiln
