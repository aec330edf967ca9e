#pragma once

#include <cstddef>
#include <functional>
#include <string>

#include "kiln/plugin.h"
#include "kiln/toolchain.h"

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

/// An importer that is told which SoCs this kiln knows, so that its draft loads, and that accounts for what
/// it left out. kiln prefers it to a ProjectImporter of the same plugin.
class ProjectDrafter {
 public:
  static constexpr int kVersion = 1;
  static constexpr const char* kName = "ProjectDrafter";

  /// The profile of a SoC under any of its spellings, with its own toolchain; null if kiln has none. It
  /// outlives the call of `draft`.
  using FindProfile = std::function<const Profile*(const std::string& soc)>;

  struct Result {
    ProjectImporter::Draft draft;
    std::string summary;  ///< Whole lines for the user, shown even if there is no kernel.
  };

  virtual ~ProjectDrafter() = default;
  /// These are as ProjectImporter's.
  virtual std::string looks_for() const = 0;
  virtual Result draft(const std::string& sources, const std::string& project,
                       const FindProfile& profile) const = 0;
};

}  // namespace kiln
