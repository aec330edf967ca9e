#pragma once

#include <string>
#include <vector>

#include "kiln/environment.h"
#include "launcher/compile_line.h"
#include "run/retry.h"

namespace kiln {

/// What a line's family of compilers means for it.
struct Dialect {
  std::string toolchain = "gnu";
  std::string soc;                       ///< Empty if the line names none that has a profile.
  std::vector<std::string> environment;  ///< Variables that change the result.
  /// Why the line may write more than its object and depfile, or hide a path in them; empty if it cannot.
  std::string doubt;
};

/// What the files in the launcher/ folders of the profile path say of the line.
/// A line of plain GCC or Clang reads no file.
Dialect dialect_of(const ForeignWords& foreign, const Args& args, const Environment& environment);

bool is_compiler_of_a_dialect(std::string_view name, const Environment& environment);

/// The retry rules of the dialect's toolchain and SoC, with no edits but the cures for known back-end
/// limits: a foreign build has fallbacks of its own for the rest.
RetryPolicy known_cures(const Dialect& dialect, const Roots& roots, const Environment& environment);

}  // namespace kiln
