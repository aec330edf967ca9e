#pragma once

#include <optional>
#include <string>
#include <vector>

#include "kiln/job.h"
#include "sdk/gnu_table.h"

// What the cache must know about the flags of GCC-style compilers.

namespace kiln {

/// The first option with any of `traits`, as it is written.
std::optional<std::string> find_option(const Args& args, gnu::Traits traits);

/// A flag that makes the tool read or write a file that kiln is not told of, or ask the machine.
std::optional<std::string> find_untracked_flag(const Args& args);

/// Whether the output may hold paths in a form that a search of its bytes would miss.
bool may_hide_paths(const Args& args);

/// `args` without the outputs, and without the flags that ask for them or for a depfile.
Args without_outputs(const Args& args);

/// The flags that may change which programs a driver runs and where it searches by itself.
std::vector<std::string> driver_flags(const Args& args);

}  // namespace kiln
