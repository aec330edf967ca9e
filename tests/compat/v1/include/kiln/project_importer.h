#pragma once

#include <cstddef>
#include <string>

#include "kiln/plugin.h"

namespace kiln {

/// Answers `kiln init`: drafts a project file for sources that are laid out for another build system.
class ProjectImporter {
 public:
  static constexpr int kVersion = 1;
  static constexpr const char* kName = "ProjectImporter";

  struct Draft {
    std::string text;
    std::size_t kernels = 0;  ///< 0 if the folder holds nothing that this importer knows.
    std::size_t doubts = 0;   ///< The comments in `text` that start with TODO.
  };

  virtual ~ProjectImporter() = default;
  /// What it looks for, to complete "kiln looked for ...".
  virtual std::string looks_for() const = 0;
  /// Reads `sources` and drafts a file to be kept in `project`. Both are absolute folders. Writes nothing.
  virtual Draft draft(const std::string& sources, const std::string& project) const = 0;
};

}  // namespace kiln
