#pragma once

#include <algorithm>
#include <cctype>
#include <string>
#include <string_view>
#include <vector>

#include "kiln/value.h"

namespace kiln::cann {

inline std::string upper_case(std::string text) {
  std::transform(text.begin(), text.end(), text.begin(), [](unsigned char c) { return std::toupper(c); });
  return text;
}

inline std::string lower_case(std::string text) {
  std::transform(text.begin(), text.end(), text.begin(), [](unsigned char c) { return std::tolower(c); });
  return text;
}

/// `text` without `prefix`, if it starts with it in any letter case.
inline std::string_view without_prefix(std::string_view text, std::string_view prefix) {
  return same_key(text.substr(0, prefix.size()), prefix) ? text.substr(prefix.size()) : text;
}

inline std::string join(const std::vector<std::string>& parts, std::string_view separator) {
  std::string text;
  for (const std::string& part : parts) text.append(&part == parts.data() ? "" : separator).append(part);
  return text;
}

inline bool is_c_identifier(std::string_view text) {
  const auto continues = [](unsigned char c) { return std::isalnum(c) != 0 || c == '_'; };
  return !text.empty() && std::isdigit(static_cast<unsigned char>(text[0])) == 0 &&
         std::all_of(text.begin(), text.end(), continues);
}

/// The text of `value`, which becomes part of a C++ name. Throws if it cannot.
inline const std::string& read_identifier(const Value& value) {
  if (!is_c_identifier(value.text())) {
    value.fail("'" + value.text() + "' must consist of letters, digits and '_', and not start with a digit");
  }
  return value.text();
}

}  // namespace kiln::cann
