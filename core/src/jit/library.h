#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "support/shared_library.h"

namespace kiln {

/// Whether a file's name is that of a shared library.
bool is_shared_library(std::string_view file);

/// Loads a library that a kernel links, so that the loader finds it wherever it now lies. Nothing if it does
/// not load by itself. Throws a link Error if the loader would give the kernel other code than this file's.
std::optional<SharedLibrary> load_dependency(const std::string& file);

/// Loads a shared library from sealed memory, so that nothing that happens to a file can harm it.
/// Each call makes a new instance. Throws a link Error if it does not load.
std::shared_ptr<SharedLibrary> load_library(std::string_view bytes);

}  // namespace kiln
