#include "gnu/flags.h"

#include <algorithm>

#include "support/text.h"

namespace kiln {
namespace {

/// "-mllvm --name=1" and "-mllvm -name=1" mean the same.
std::string with_one_dash(std::string_view flag) {
  std::string text(flag);
  const std::size_t at = text.find(" --");
  return at == std::string::npos ? text : text.erase(at + 1, 1);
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
  return gnu::look_up(gnu::Tool::driver, flag).value_follows;
}

Args type_paths(Args words, const std::function<Path(std::string_view)>& locate) {
  for (const gnu::Option& option : gnu::parse(words)) {
    // "-I=/x" lies in the sysroot.
    const bool is_plain_path = option.size == 2 || option.value.find_first_of("-=") != 0;
    if (!option.has(gnu::kSearchFolder | gnu::kIncludedFile) || option.has(gnu::kLacksValue) ||
        !is_plain_path)
      continue;
    Arg& arg = words[option.first + option.size - 1];
    if (arg.kind != Arg::Kind::literal) continue;
    arg.kind = option.has(gnu::kSearchFolder) ? Arg::Kind::search_folder : Arg::Kind::input;
    arg.path = locate(option.value);
    arg.text.resize(arg.text.size() - option.value.size());
  }
  return words;
}

std::vector<Flag> flags_of(const Args& args, const Roots& roots) {
  std::vector<Flag> flags;
  for (const gnu::Option& option : gnu::parse(args)) {
    Flag& flag =
        flags.emplace_back(Flag{option.first, option.size, spell(args[option.first], roots), option.traits});
    if (option.size == 1) continue;
    if (flag.text != "-D" && flag.text != "-U" && flag.text != "-I") flag.text += ' ';
    flag.text += spell(args[option.first + 1], roots);
  }
  return flags;
}

Args words_of(const Args& args, const Flag& flag) {
  const auto first = args.begin() + static_cast<std::ptrdiff_t>(flag.first);
  return {first, first + static_cast<std::ptrdiff_t>(flag.size)};
}

void check_not_cut_at_comma(const Arg& word) {
  if (word.text.size() != 3 ||
      gnu::look_up(gnu::Tool::driver, word.text + ",").forwards_to == gnu::Tool::driver)
    return;
  throw Error(ErrorKind::configuration, word.origin,
              "'" + word.text +
                  "' is cut short, as a comma ends an item between brackets; quote the whole option: \"" +
                  word.text + ",...\"");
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
