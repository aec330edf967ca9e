#include <algorithm>
#include <cctype>
#include <numeric>
#include <utility>

#include "kiln/value.h"

namespace kiln {
namespace {

bool same_letter(char a, char b) {
  const auto fold = [](char c) { return c == '-' ? '_' : std::tolower(static_cast<unsigned char>(c)); };
  return fold(a) == fold(b);
}

/// Two neighbours in the wrong order count as one edit.
std::size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<std::size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  std::vector<std::size_t> above;
  for (std::size_t i = 1; i <= a.size(); ++i) {
    const std::vector<std::size_t> two_above = std::exchange(above, row);
    row[0] = i;
    for (std::size_t j = 1; j <= b.size(); ++j) {
      row[j] =
          std::min({above[j - 1] + (same_letter(a[i - 1], b[j - 1]) ? 0 : 1), above[j] + 1, row[j - 1] + 1});
      if (i > 1 && j > 1 && same_letter(a[i - 1], b[j - 2]) && same_letter(a[i - 2], b[j - 1]))
        row[j] = std::min(row[j], two_above[j - 2] + 1);
    }
  }
  return row.back();
}

}  // namespace

bool same_key(std::string_view a, std::string_view b) {
  return std::equal(a.begin(), a.end(), b.begin(), b.end(), same_letter);
}

std::string suggest(std::string_view word, const std::vector<std::string_view>& names) {
  constexpr std::size_t kLongestCompared = 128;
  constexpr std::size_t kMostListed = 40;
  word = word.substr(0, kLongestCompared);
  std::string_view nearest;
  std::size_t least = std::max<std::size_t>(2, word.size() / 2) + 1;
  for (const std::string_view name : names) {
    const std::size_t distance = edit_distance(word, name);
    if (distance < least && distance < name.size()) {
      least = distance;
      nearest = name;
    }
  }
  if (!nearest.empty()) return "; did you mean '" + std::string(nearest) + "'?";
  std::string listed;
  for (std::size_t i = 0; i < std::min(names.size(), kMostListed); ++i) {
    listed.append(i == 0 ? "; expected one of: " : ", ").append(names[i]);
  }
  return names.size() > kMostListed ? listed + ", ..." : listed;
}

}  // namespace kiln
