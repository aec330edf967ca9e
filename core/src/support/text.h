#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "sdk/gnu_table.h"

namespace kiln {

inline constexpr std::size_t npos = std::string_view::npos;

inline bool starts_with(std::string_view text, std::string_view prefix) {
  return text.substr(0, prefix.size()) == prefix;
}

inline bool ends_with(std::string_view text, std::string_view suffix) {
  return text.size() >= suffix.size() && text.substr(text.size() - suffix.size()) == suffix;
}

/// The position of `part`, or npos. Much quicker than string_view::find on megabytes.
std::size_t search(std::string_view text, std::string_view part, std::size_t from = 0);

inline bool contains(std::string_view text, std::string_view part) {
  return search(text, part) != std::string_view::npos;
}

inline bool is_identifier_char(char c) {
  return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9') || c == '_';
}

bool is_identifier(std::string_view text);
std::string lower(std::string_view text);
std::string_view trim(std::string_view text);
/// Whether they differ by one letter, or by two that are swapped.
bool is_slip_for(std::string_view word, std::string_view name);

/// The non-empty pieces between any of `separators`.
std::vector<std::string_view> split(std::string_view text, std::string_view separators);

template <typename Texts>
std::string join(const Texts& texts, std::string_view separator) {
  std::string result;
  std::string_view before;
  for (const auto& text : texts) {
    result.append(before).append(text);
    before = separator;
  }
  return result;
}

void replace_all(std::string& text, std::string_view old, std::string_view replacement);

/// Without the sequences that give a terminal colours and links.
std::string without_escape_codes(std::string_view text);

using gnu::matches;

/// "1 job", "2 jobs".
std::string count_of(std::size_t count, std::string_view noun);

/// A word, or a whole command, that a POSIX shell reads back unchanged.
std::string shell_quote(std::string_view word);
std::string shell_line(const std::vector<std::string>& argv);

std::optional<std::uint64_t> parse_number(std::string_view text);
/// Reads "500M", "1.5GiB" or a bare number of bytes. Units are powers of 1024.
std::optional<std::uint64_t> parse_size(std::string_view text);
std::string format_size(std::uint64_t bytes);

}  // namespace kiln
