#include "gnu/compiler_line.h"

#include <algorithm>

#include "support/text.h"

namespace kiln {

std::optional<std::string> find_option(const Args& args, gnu::Traits traits) {
  for (const gnu::Option& option : gnu::parse(args)) {
    if (option.has(traits))
      return args[option.first].text + (option.size == 1 ? "" : " " + std::string(option.value));
  }
  return std::nullopt;
}

std::optional<std::string> find_untracked_flag(const Args& args, bool is_watched) {
  constexpr gnu::Traits kAlways =
      gnu::kReadsOptions | gnu::kWritesFile | gnu::kUsesOutputName | gnu::kVolatile;
  return find_option(args, is_watched ? kAlways : kAlways | gnu::kReadsFile);
}

bool may_hide_paths(const Args& args) {
  return find_option(args, gnu::kHidesPaths).has_value();
}

bool only_debug_information_hides_paths(const Args& args) {
  const std::vector<gnu::Option> options = gnu::parse(args);
  return std::all_of(options.begin(), options.end(), [](const gnu::Option& option) {
    return !option.has(gnu::kHidesPaths) || starts_with(option.name, "-g");
  });
}

std::vector<std::string> search_folders_in(const Environment& environment) {
  std::vector<std::string> folders;
  for (const char* name : {"CPATH", "C_INCLUDE_PATH", "CPLUS_INCLUDE_PATH"}) {
    for (const std::string_view folder : split(environment[name], ":")) {
      if (starts_with(folder, "/")) folders.emplace_back(folder);
    }
  }
  return folders;
}

std::optional<PrefixMap> parse_prefix_map(std::string_view word) {
  const bool is_for_macros = starts_with(word, "-fmacro-prefix-map=");
  if (!is_for_macros && !starts_with(word, "-ffile-prefix-map=") && !starts_with(word, "-fdebug-prefix-map="))
    return std::nullopt;
  const std::string_view value = word.substr(word.find('=') + 1);
  if (std::count(value.begin(), value.end(), '=') != 1) return std::nullopt;
  return PrefixMap{value.substr(0, value.find('=')), value.substr(value.find('=') + 1), !is_for_macros};
}

std::size_t size_of_mapped_prefix(std::string_view word) {
  return parse_prefix_map(word) ? word.rfind('=') : 0;
}

Args without_outputs(const Args& args) {
  Args kept;
  for (const gnu::Option& option : gnu::parse(args)) {
    const Arg& last = args[option.first + option.size - 1];
    if (last.is_output() || option.name == "-P" ||
        option.has(gnu::kNamesOutput | gnu::kWritesDepfile | gnu::kShapesDepfile | gnu::kMakesNoObject))
      continue;
    if (option.size == 2) kept.push_back(args[option.first]);
    kept.push_back(last);
  }
  return kept;
}

Args without_macros(const Args& args) {
  Args kept;
  for (const gnu::Option& option : gnu::parse(args)) {
    if (option.name == "-D" || option.name == "-U") continue;
    for (std::size_t i = 0; i < option.size; ++i) kept.push_back(args[option.first + i]);
  }
  return kept;
}

}  // namespace kiln
