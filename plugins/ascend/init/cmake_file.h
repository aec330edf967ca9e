#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace kiln::cann {

struct CMakeWord {
  std::string text;
  /// False if only CMake can tell what it is, or whether it is there.
  bool is_known = true;

  bool operator==(const CMakeWord& other) const { return text == other.text && is_known == other.is_known; }
};

using CMakeWords = std::vector<CMakeWord>;
using CMakeScope = std::map<std::string, CMakeWords>;

struct CMakeCommand {
  std::string name;  ///< In lower case.
  CMakeWords arguments;
  int line = 0;
  /// Numbers for the conditions, loops and functions that enclose it, the outermost first.
  std::vector<int> blocks;
  CMakeScope passed_on;  ///< The variables that an add_subdirectory hands down.

  /// The arguments after `keyword` and before the next of `keywords`. An empty keyword gives the first ones.
  CMakeWords section(std::string_view keyword, std::initializer_list<std::string_view> keywords) const;
};

/// The commands of a CMakeLists.txt in `folder`, with the variables expanded that it inherits or sets.
std::vector<CMakeCommand> read_cmake_file(std::string_view text, const std::string& folder,
                                          CMakeScope inherited = {});

}  // namespace kiln::cann
