#pragma once

#include <string>

#include "kiln/session.h"

// The files that the user names for a command's results, such as a report or an export.

namespace kiln::cli {

/// The file may be a pipe or a device such as /dev/stdout.
void save(const std::string& file, const std::string& text);

/// Throws a configuration Error if saving to `file` would destroy one of `inputs`.
void check_is_no_input(const std::string& file, const Report::Inputs& inputs);

/// Throws a configuration Error if `file` looks like a source or a project, and holds no earlier JSON result.
/// A build that fails early, or has no cache, does not learn all its inputs.
void check_is_no_source(const std::string& file);

}  // namespace kiln::cli
