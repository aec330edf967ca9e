#include "gnu/flags.h"

#include <algorithm>
#include <array>

#include "support/text.h"

namespace kiln {
namespace {

struct PathFlag {
  std::string_view name;
  Arg::Kind kind;
};

constexpr std::array<PathFlag, 7> kPathFlags = {{{"-I", Arg::Kind::search_folder},
                                                 {"-L", Arg::Kind::search_folder},
                                                 {"-isystem", Arg::Kind::search_folder},
                                                 {"-iquote", Arg::Kind::search_folder},
                                                 {"-idirafter", Arg::Kind::search_folder},
                                                 {"-include", Arg::Kind::input},
                                                 {"-imacros", Arg::Kind::input}}};

/// Whether `word` is `flag` with a path joined to it, unlike "-include-pch", "-I-" or "-I=/in/sysroot".
bool has_joined_path(std::string_view word, std::string_view flag) {
  return word.size() > flag.size() && starts_with(word, flag) && word[flag.size()] != '-' &&
         word[flag.size()] != '=';
}

/// "-mllvm --name=1" and "-mllvm -name=1" mean the same.
std::string with_one_dash(std::string_view flag) {
  std::string text(flag);
  const std::size_t at = text.find(" --");
  return at == std::string::npos ? text : text.erase(at + 1, 1);
}

Args words_of(const Args& args, const Flag& flag) {
  const auto first = args.begin() + static_cast<std::ptrdiff_t>(flag.first);
  return {first, first + static_cast<std::ptrdiff_t>(flag.size)};
}

/// Puts `replacement` in the place of each flag that `chosen` accepts. False if there is none.
template <typename Predicate>
bool replace_if(Args& args, const Roots& roots, const Args& replacement, Predicate chosen) {
  Args result;
  bool found = false;
  for (const Flag& flag : flags_of(args, roots)) {
    const bool replaced = chosen(flag.text);
    append(result, replaced ? replacement : words_of(args, flag));
    found = found || replaced;
  }
  args = std::move(result);
  return found;
}

}  // namespace

bool takes_value(std::string_view flag) {
  constexpr std::array<std::string_view, 33> kFlags = {"-D",
                                                       "-U",
                                                       "-I",
                                                       "-L",
                                                       "-B",
                                                       "-l",
                                                       "-o",
                                                       "-x",
                                                       "-z",
                                                       "-u",
                                                       "-MF",
                                                       "-MT",
                                                       "-MQ",
                                                       "-MJ",
                                                       "-mllvm",
                                                       "-Xclang",
                                                       "-Xlinker",
                                                       "-Xassembler",
                                                       "-Xpreprocessor",
                                                       "-Xcompiler",
                                                       "-include",
                                                       "-include-pch",
                                                       "-imacros",
                                                       "-isystem",
                                                       "-iquote",
                                                       "-idirafter",
                                                       "-isysroot",
                                                       "-iprefix",
                                                       "-iwithprefix",
                                                       "-ivfsoverlay",
                                                       "--sysroot",
                                                       "-target",
                                                       "--param"};
  return std::find(kFlags.begin(), kFlags.end(), flag) != kFlags.end();
}

Args type_paths(Args words, const std::function<Path(std::string_view)>& locate) {
  for (std::size_t i = 0; i < words.size(); ++i) {
    const std::string word = words[i].text;
    const bool value_follows = takes_value(word) && i + 1 < words.size();
    if (value_follows) ++i;
    for (const PathFlag& flag : kPathFlags) {
      if (value_follows ? word != flag.name : !has_joined_path(word, flag.name)) continue;
      const std::size_t prefix = value_follows ? 0 : flag.name.size();
      Arg& arg = words[i];
      arg.kind = flag.kind;
      arg.path = locate(std::string_view(arg.text).substr(prefix));
      arg.text.resize(prefix);
    }
  }
  return words;
}

std::vector<Flag> flags_of(const Args& args, const Roots& roots) {
  std::vector<Flag> flags;
  for (std::size_t i = 0; i < args.size(); i += flags.back().size) {
    Flag flag{i, 1, spell(args[i], roots)};
    if (takes_value(flag.text) && i + 1 < args.size()) {
      if (flag.text != "-D" && flag.text != "-U" && flag.text != "-I") flag.text += ' ';
      flag.text += spell(args[i + 1], roots);
      flag.size = 2;
    }
    flags.push_back(std::move(flag));
  }
  return flags;
}

bool flag_matches(std::string_view pattern, std::string_view flag) {
  const std::size_t space = flag.find(' ');
  if (space == std::string_view::npos || !takes_value(flag.substr(0, space))) return matches(pattern, flag);
  const std::string plain = with_one_dash(flag);
  return matches(with_one_dash(pattern), plain) ||
         matches(pattern, std::string_view(plain).substr(space + 1));
}

void Edit::apply(Args& args, const Roots& roots) const {
  for (const std::string& pattern : required) {
    const std::vector<Flag> flags = flags_of(args, roots);
    if (std::none_of(flags.begin(), flags.end(),
                     [&](const Flag& flag) { return flag_matches(pattern, flag.text); }))
      return;
  }
  for (const std::string& pattern : drop) {
    replace_if(args, roots, {}, [&](const std::string& flag) { return flag_matches(pattern, flag); });
  }
  for (const auto& swap : replace) {
    replace_if(args, roots, swap.second,
               [&](const std::string& flag) { return flag_matches(swap.first, flag); });
  }
  for (const Flag& wanted : flags_of(set, roots)) {
    const std::string name = wanted.text.substr(0, wanted.text.find('='));
    const auto has_name = [&](const std::string& flag) {
      return flag_matches(name, flag.substr(0, flag.find('=')));
    };
    const Args words = words_of(set, wanted);
    if (!replace_if(args, roots, words, has_name)) append(args, words);
  }
  append(args, add);
}

}  // namespace kiln
