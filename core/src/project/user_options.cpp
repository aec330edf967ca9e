#include "project/user_options.h"

#include <algorithm>

#include "gnu/flags.h"
#include "support/text.h"

namespace kiln {
namespace {

void check_define(const Value& define) {
  const std::string& name = define.key();
  const std::size_t parameters = ends_with(name, ")") ? name.find('(') : std::string::npos;
  if (!is_identifier(name.substr(0, parameters))) {
    const bool has_value = contains(name, "=") || contains(name, ":");
    throw Error(ErrorKind::configuration, define.key_location(),
                "'" + name + "' is not a macro name" + (has_value ? "; write 'NAME: VALUE'" : ""));
  }
  if (define && trim(define.text()).find_first_of("\r\n") != std::string::npos) {
    define.fail("the value of '" + name + "' has a line break, at which the compiler would cut it short");
  }
}

Args words_of_options(const Value& options, const Variables& variables) {
  Args words;
  for (const Value& option : options.items()) {
    std::string_view text = option.text();
    // "-mllvm -flag" is two words, however it was typed.
    if (const std::size_t space = text.find(' '); space != npos && takes_value(text.substr(0, space))) {
      words.emplace_back(std::string(text.substr(0, space)), option.where());
      text = trim(text.substr(space));
    }
    const bool defines_a_macro = starts_with(text, "-D") || (!words.empty() && words.back().text == "-D");
    words.emplace_back(defines_a_macro ? std::string(text) : substitute(text, variables, option.where()),
                       option.where());
  }
  return words;
}

void check_option(const Flag& flag, const Args& words) {
  const auto refuse = [&](const std::string& message) {
    throw Error(ErrorKind::configuration, words[flag.first].origin, message);
  };
  const auto has = [&](gnu::Traits traits) { return (flag.traits & traits) != 0; };
  check_not_cut_at_comma(words[flag.first]);
  if (has(gnu::kLacksValue)) refuse("the option '" + flag.text + "' needs a value");
  if (has(gnu::kNamesOutput) || (has(gnu::kWritesDepfile) && !has(gnu::kForwarded)))
    refuse("kiln names the compiler's outputs itself; remove '" + flag.text + "'");
  if (has(gnu::kMakesNoObject))
    refuse("with '" + flag.text + "' the compiler would make no object; remove it");
  if (has(gnu::kMacro) && trim(flag.text).find_first_of("\r\n") != npos)
    refuse(
        "the option has a line break, at which the compiler would cut it short; give each option an item of "
        "its own");
}

/// A project that is built for several SoCs may name a toolkit that this one does not have.
bool is_searched(const Value& folder, const Roots& roots) {
  return !roots[Root::toolkit].empty() || !starts_with(folder.text(), "${toolkit}");
}

}  // namespace

Value define_map(const Value& defines) {
  Value map = Value::empty(Value::Type::map, defines.where());
  for (const Value& item : defines.items()) {
    if (item.type() == Value::Type::map) {
      for (const Value& field : item.fields()) map.set(field.key(), field);
      continue;
    }
    const std::size_t equals = item.text().find('=');
    map.set(item.text().substr(0, equals),
            equals == std::string::npos ? Value() : Value(item.text().substr(equals + 1), item.where()),
            item.where());
  }
  return map;
}

void check_defines(const Value& defines) {
  const Value map = define_map(defines);
  for (const Value& define : map.fields()) check_define(define);
}

Args user_options(const Value& kernel, const Unit& unit, const Variables& variables, const Roots& roots) {
  Args options;
  for (const Value& folder : kernel["include_dirs"].items()) {
    if (!is_searched(folder, roots)) continue;
    options.push_back(Arg::include_folder(unit.locate(folder)));
    options.back().origin = folder.where();
  }
  const Value defines = define_map(kernel["defines"]);
  for (const Value& define : defines.fields()) {
    const std::string value =
        define ? "=" + define.text().substr(0, define.text().find_last_not_of("\r\n") + 1) : "";
    options.emplace_back("-D" + define.key() + value, define.key_location());
  }
  Args words = words_of_options(kernel["options"], variables);
  for (const Flag& flag : flags_of(words, roots)) check_option(flag, words);
  append(options, type_paths(std::move(words), [&](std::string_view name) { return roots.locate(name); }));
  return options;
}

UserOptions divide_user_options(const Args& all, const Value& kernel, const Roots& roots) {
  const Value::Range folders = kernel["include_dirs"].items();
  const auto defines = all.begin() + std::count_if(folders.begin(), folders.end(),
                                                   [&](const Value& one) { return is_searched(one, roots); });
  const auto options = defines + static_cast<std::ptrdiff_t>(define_map(kernel["defines"]).fields().size());
  return {{all.begin(), defines}, {defines, options}, {options, all.end()}};
}

}  // namespace kiln
