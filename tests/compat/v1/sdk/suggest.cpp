#include <algorithm>
#include <cctype>
#include <numeric>

#include "kiln/value.h"

namespace kiln {
namespace {

bool same_letter(char a, char b) {
  const auto fold = [](char c) { return c == '-' ? '_' : std::tolower(static_cast<unsigned char>(c)); };
  return fold(a) == fold(b);
}

std::size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<std::size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : a) {
    std::size_t diagonal = row[0]++;
    for (std::size_t j = 1; j <= b.size(); ++j) {
      const std::size_t replaced = diagonal + (same_letter(letter, b[j - 1]) ? 0 : 1);
      diagonal = row[j];
      row[j] = std::min({replaced, row[j] + 1, row[j - 1] + 1});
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
