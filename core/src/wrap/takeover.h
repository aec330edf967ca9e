#pragma once

#include <map>
#include <string>
#include <vector>

#include "kiln/environment.h"

namespace kiln {

/// Where kiln steps into a foreign build, as the files in the wrap/ folders of the profile path say.
struct Takeover {
  std::vector<std::string> programs;   ///< Names under which kiln itself goes on PATH.
  std::vector<std::string> launchers;  ///< Variables that name a compiler launcher.
  /// What else goes beside those programs: each name, and the file to copy.
  std::map<std::string, std::string> files;
  std::vector<std::string> probes;  ///< Patterns of the files that a build makes only to test the compiler.

  static Takeover load(const Environment& environment);

  /// Lays out the programs, and changes `environment` so that a command finds them. Returns a note for each
  /// launcher that the user has set, and that stays. `scratch` is for when the cache's folder cannot be used.
  std::vector<std::string> apply(Environment& environment, const std::string& scratch) const;
};

}  // namespace kiln
