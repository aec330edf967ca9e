#pragma once

#include <string>

#include "kiln/project.h"

namespace kiln::cli {

/// As Project::load, but if `path` is no project, the error says what the user may have wanted.
Project load_project(const std::string& path);

}  // namespace kiln::cli
