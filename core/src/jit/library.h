#pragma once

#include <memory>
#include <string_view>

#include "support/shared_library.h"

namespace kiln {

/// Loads a shared library from sealed memory, so that nothing that happens to a file can harm it.
/// Each call makes a new instance. Throws a link Error if it does not load.
std::shared_ptr<SharedLibrary> load_library(std::string_view bytes);

}  // namespace kiln
