#pragma once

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

struct CMakeCall {
  std::string name;  ///< In lower case.
  CMakeWords arguments;
  int line = 0;
  /// The innermost function or macro that holds it, in lower case; empty if none does.
  std::string definition;

  /// The arguments after `keyword` and before the next of `keywords`. An empty keyword gives the first ones.
  CMakeWords section(std::string_view keyword, std::initializer_list<std::string_view> keywords) const;
};

/// The calls in a CMake file, as they are written.
std::vector<CMakeCall> parse_cmake(std::string_view text);

bool is_among(std::string_view word, std::initializer_list<std::string_view> words);

/// Whether `text` can become `value`, if each variable and each * in it may stand for anything.
bool may_become(const std::string& text, const std::string& value);

}  // namespace kiln::cann
