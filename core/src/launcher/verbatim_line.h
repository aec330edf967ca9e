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
  ForeignWords foreign;
};

/// `words` are the compiler's arguments, with response files expanded. Unless the program
/// `is_compiler` by its name, they must look like a compiler's.
/// Throws NotUnderstood if watching would not show all that the call depends on.
VerbatimLine parse_verbatim_line(const Args& words, bool is_compiler);

}  // namespace kiln
