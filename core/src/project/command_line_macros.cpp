#include "project/command_line_macros.h"

#include <algorithm>

#include "gnu/flags.h"
#include "project/user_options.h"
#include "support/text.h"

namespace kiln {
namespace {

/// No project file can have this key, as its keys are checked when it is loaded.
constexpr const char* kMacrosKey = "-D";

}  // namespace

void CommandLineMacros::add(Project& project, const std::vector<std::string>& definitions) {
  if (definitions.empty()) return;
  const Location where{std::make_shared<const std::string>("--define")};
  Value list = Value::empty(Value::Type::list, where);
  for (const std::string& definition : definitions) list.push_back({definition, where});
  check_defines(list);
  project.document_.set(kMacrosKey, define_map(list));
}

Value CommandLineMacros::apply(const Project& project, Value kernel) {
  const Value& macros = project.document()[kMacrosKey];
  if (!macros) return kernel;
  const Value& own = kernel["defines"];
  Value defines = define_map(own);
  for (const Value& macro : macros.fields()) defines.set(macro.key(), macro, macro.key_location());
  kernel.set(own.key().empty() ? "defines" : std::string(own.key()), std::move(defines));
  return kernel;
}

void CommandLineMacros::drop_rivals(const Project& project, const Roots& roots, Args& options) {
  const Value::Range macros = project.document()[kMacrosKey].fields();
  if (macros.empty()) return;
  Args kept;
  for (const Flag& flag : flags_of(options, roots)) {
    const auto is_overruled_by = [&](const Value& macro) {
      return (flag.traits & gnu::kMacro) != 0 &&
             options[flag.first].origin.file != macro.key_location().file &&
             flag.text.substr(2, flag.text.find('=') - 2) == macro.key();
    };
    if (std::none_of(macros.begin(), macros.end(), is_overruled_by)) append(kept, words_of(options, flag));
  }
  options = std::move(kept);
}

}  // namespace kiln
