#pragma once

#include <string>
#include <vector>

#include "kiln/job.h"

namespace kiln {

/// One option of a GCC-style command line, or one input file.
struct GnuOption {
  Args words;         ///< One, or two where the value is a word of its own.
  std::string name;   ///< "-D" for both "-DX=1" and "-D X=1". Empty for an input file.
  std::string value;  ///< "X=1" for those. For an input file, its name.
  /// Where a build that compiles and links apart must give it. An unknown option goes to both.
  bool affects_compile = false;
  bool affects_link = false;
  bool is_link_input = false;  ///< Its place on the link line is after the objects, in the order given.
  bool lacks_value = false;    ///< It is the last word, and would take the next for its value.
};

/// Reads arguments as GCC, Clang and their descendants do. Every word is in exactly one option.
std::vector<GnuOption> parse_gnu_options(const Args& args);

}  // namespace kiln
