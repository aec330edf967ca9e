#include "gnu/compiler_line.h"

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

}  // namespace kiln
