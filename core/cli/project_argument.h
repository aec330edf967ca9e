#pragma once

#include <string>

#include "kiln/project.h"

namespace kiln::cli {

/// Whether the name is that of a source or a header.
bool is_source_name(const std::string& path);

/// As Project::load, but if `path` is no project, the error says what the user may have wanted.
/// After an option that takes a list, it may have been meant as a second name.
Project load_project(const std::string& path, bool may_follow_a_list = false);

}  // namespace kiln::cli
