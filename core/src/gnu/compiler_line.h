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

/// A flag whose effect no cache entry can capture. For a tool that is not watched, reading a file is one.
std::optional<std::string> find_untracked_flag(const Args& args, bool is_watched = false);

/// Whether the output may hold paths in a form that a search of its bytes would miss.
bool may_hide_paths(const Args& args);

/// `args` without the outputs, and without the flags that ask for them or for a depfile.
Args without_outputs(const Args& args);

}  // namespace kiln
