#pragma once

#include <string>
#include <vector>

#include "kiln/job.h"
#include "kiln/project.h"
#include "support/roots.h"

namespace kiln {

/// The macros of `-D`. They travel with a project, and win over all that its file says of them.
class CommandLineMacros {
 public:
  /// Each definition is NAME or NAME=VALUE. Throws a configuration Error for any other.
  static void add(Project& project, const std::vector<std::string>& definitions);
  /// A kernel's keys, with the macros among its `defines`.
  static Value apply(const Project& project, Value kernel);
  /// Takes out the options that would define or undefine one of them again.
  static void drop_rivals(const Project& project, const Roots& roots, Args& options);
};

}  // namespace kiln
