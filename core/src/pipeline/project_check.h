#pragma once

#include <set>
#include <string>

#include "kiln/project.h"
#include "pipeline/targets.h"

namespace kiln {

/// Checks every key of a project, whether or not this build uses it. A key that none of
/// `toolchains` declares is looked for in the other plugins. Throws a configuration Error.
void check_project(const Project& project, const std::set<std::string>& toolchains, Targets& targets,
                   std::set<std::string>& warnings);

}  // namespace kiln
