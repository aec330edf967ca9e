#include "ascend/init/cmake_options.h"

#include <algorithm>

#include "kiln/gnu_options.h"
#include "util/text.h"

namespace kiln::cann {
namespace {

using Words = std::vector<std::string>;

/// CMake's variables give absolute paths, but a draft should move with its sources.
std::string with_relative_path(const SourceTree& tree, const std::string& word) {
  const std::string flag = boost::starts_with(word, "-I") ? "-I" : "";
  const fs::path path = fs::path(word.substr(flag.size())).lexically_normal();
  return is_below(path / "", tree.top()) ? flag + tree.shown(path) : word;
}

}  // namespace

bool all_known(const CMakeWords& words) {
  return std::all_of(words.begin(), words.end(), [](const CMakeWord& word) { return word.is_known; });
}

Words texts_of(const CMakeWords& words) {
  Words texts;
  for (const CMakeWord& word : words) texts.push_back(word.text);
  return texts;
}

Words plain_options(const SourceTree& tree, const CMakeWords& options, bool is_certain,
                    const std::string& place, Doubts& doubts) {
  Words plain;
  Words others;
  const Words texts = texts_of(options);
  auto first = options.begin();
  for (const GnuOption& option : parse_gnu_options({texts.begin(), texts.end()})) {
    const CMakeWords words(first, first + static_cast<std::ptrdiff_t>(option.words.size()));
    first += static_cast<std::ptrdiff_t>(words.size());
    Words& list = is_certain && all_known(words) && !option.lacks_value ? plain : others;
    for (const CMakeWord& word : words) list.push_back(with_relative_path(tree, word.text));
  }
  if (!others.empty())
    add_once(doubts, {Doubt::Topic::setting,
                      place + ": only CMake can decide on these options: " + boost::join(others, " ")});
  return plain;
}

}  // namespace kiln::cann
