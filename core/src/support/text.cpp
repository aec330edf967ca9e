#include "support/text.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cstdio>
#include <cstring>
#include <sstream>

#include "kiln/value.h"

namespace kiln {
namespace {

constexpr std::string_view kSizeUnits = "bkmgt";

}  // namespace

std::size_t search(std::string_view text, std::string_view part, std::size_t from) {
  constexpr std::size_t kShort = 256;  // memmem first fills a table of that size.
  if (from > text.size() || text.size() - from < kShort) return text.find(part, from);
  const void* found = ::memmem(text.data() + from, text.size() - from, part.data(), part.size());
  return found == nullptr ? npos : static_cast<std::size_t>(static_cast<const char*>(found) - text.data());
}

bool is_identifier(std::string_view text) {
  return !text.empty() && (text[0] < '0' || text[0] > '9') &&
         std::all_of(text.begin(), text.end(), is_identifier_char);
}

std::string lower(std::string_view text) {
  std::string lowered(text);
  for (char& c : lowered) c = c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
  return lowered;
}

std::string_view trim(std::string_view text) {
  const auto is_space = [](char c) { return c == ' ' || c == '\t' || c == '\r' || c == '\n'; };
  while (!text.empty() && is_space(text.front())) text.remove_prefix(1);
  while (!text.empty() && is_space(text.back())) text.remove_suffix(1);
  return text;
}

bool is_slip_for(std::string_view word, std::string_view name) {
  constexpr std::size_t kShortest = 3;
  if (std::max(word.size(), name.size()) < kShortest) return false;
  while (!word.empty() && same_key(word.substr(0, 1), name.substr(0, 1))) {
    word.remove_prefix(1);
    name.remove_prefix(1);
  }
  while (!word.empty() && !name.empty() &&
         same_key(word.substr(word.size() - 1), name.substr(name.size() - 1))) {
    word.remove_suffix(1);
    name.remove_suffix(1);
  }
  return std::max(word.size(), name.size()) == 1 ||
         (word.size() == 2 && same_key(std::string(word.rbegin(), word.rend()), name));
}

std::vector<std::string_view> split(std::string_view text, std::string_view separators) {
  std::vector<std::string_view> pieces;
  for (std::size_t start = text.find_first_not_of(separators); start != npos;) {
    const std::size_t end =
        separators.size() == 1 ? text.find(separators[0], start) : text.find_first_of(separators, start);
    pieces.push_back(text.substr(start, end - start));
    start = text.find_first_not_of(separators, end);
  }
  return pieces;
}

void replace_all(std::string& text, std::string_view old, std::string_view replacement) {
  std::string replaced;
  std::size_t done = 0;
  for (std::size_t at = 0; !old.empty() && (at = search(text, old, done)) != npos; done = at + old.size())
    replaced.append(text, done, at - done).append(replacement);
  if (done != 0) text = std::move(replaced.append(text, done));
}

std::string without_escape_codes(std::string_view text) {
  std::string plain;
  for (std::size_t at = 0; (at = text.find('\033')) != npos;) {
    plain.append(text.substr(0, at));
    text.remove_prefix(at + 1);
    // A link ends with BEL, or with ESC and a backslash.
    const std::size_t end = starts_with(text, "[")   ? text.find_first_not_of("0123456789;:", 1)
                            : starts_with(text, "]") ? text.find_first_of("\a\\")
                                                     : npos;
    if (end != npos) text.remove_prefix(end + 1);
  }
  return plain.append(text);
}

std::string count_of(std::size_t count, std::string_view noun) {
  return std::to_string(count) + " " + std::string(noun) + (count == 1 ? "" : "s");
}

std::string shell_quote(std::string_view word) {
  const auto plain = [](char c) {
    return is_identifier_char(c) || std::string_view("-+=/.,:@%").find(c) != npos;
  };
  if (!word.empty() && std::all_of(word.begin(), word.end(), plain)) return std::string(word);
  std::string quoted = "'";
  for (const char c : word) quoted += c == '\'' ? std::string("'\\''") : std::string(1, c);
  return quoted + "'";
}

std::string shell_line(const std::vector<std::string>& argv) {
  std::vector<std::string> words(argv.size());
  std::transform(argv.begin(), argv.end(), words.begin(), shell_quote);
  return join(words, " ");
}

std::optional<std::uint64_t> parse_number(std::string_view text) {
  text = trim(text);
  std::uint64_t number = 0;
  const auto parsed = std::from_chars(text.data(), text.data() + text.size(), number);
  if (parsed.ec != std::errc() || parsed.ptr != text.data() + text.size()) return std::nullopt;
  return number;
}

std::optional<std::uint64_t> parse_size(std::string_view text) {
  std::istringstream stream(lower(text));
  stream.imbue(std::locale::classic());
  double size = 0;
  std::string unit;
  std::string rest;
  if (!(stream >> size) || size < 0 || (stream >> unit >> rest)) return std::nullopt;
  const std::size_t power = unit.empty() ? 0 : kSizeUnits.find(unit[0]);
  if (power == npos || (unit.size() > 1 && unit.substr(1) != "b" && unit.substr(1) != "ib"))
    return std::nullopt;
  size *= static_cast<double>(std::uint64_t{1} << (10 * power));
  if (size >= 0x1p63) return std::nullopt;
  return static_cast<std::uint64_t>(size);
}

std::string format_size(std::uint64_t bytes) {
  constexpr std::array<const char*, 5> kNames = {"B", "KiB", "MiB", "GiB", "TiB"};
  auto size = static_cast<double>(bytes);
  std::size_t power = 0;
  for (; size >= 1024 && power + 1 < kNames.size(); ++power) size /= 1024;
  std::array<char, 32> text{};
  std::snprintf(text.data(), text.size(), "%.*f %s", power == 0 ? 0 : 1, size, kNames[power]);
  return text.data();
}

}  // namespace kiln
