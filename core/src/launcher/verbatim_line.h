#pragma once

#include <string>
#include <vector>

#include "launcher/compile_line.h"

namespace kiln {

/// A call of a compiler that kiln runs word for word, and knows only by watching it.
struct VerbatimLine {
  std::vector<std::string> inputs;
  std::string output;  ///< What -o names; empty if nothing.
  bool links = false;
  bool only_preprocesses = false;
  /// The output is a program or a library, of which the link reads no earlier version.
  bool replaces_output = false;
  ForeignWords foreign;
};

/// `words` are the compiler's arguments, with response files expanded.
/// Throws NotUnderstood if watching would not show all that the call depends on.
VerbatimLine parse_verbatim_line(const Args& words);

}  // namespace kiln
