#include "cann/commands.h"

#include <algorithm>
#include <filesystem>

namespace kiln::cann {
namespace {

bool user_defines(const Args& options, std::string_view macro) {
  bool follows_flag = false;
  for (const Arg& option : options) {
    std::string_view text = option.text;
    const bool is_joined = text.substr(0, 2) == "-D";
    if (is_joined) text.remove_prefix(2);
    if ((is_joined || follows_flag) && text.substr(0, text.find('=')) == macro) return true;
    follows_flag = option.text == "-D";
  }
  return false;
}

}  // namespace

Commands::Commands(const Binary& binary) : binary_(binary) {
  const Settings& settings = binary.settings;
  facts_.variables = {{"host", binary.target.toolkit.host_folder()}};
  facts_.conditions = {{"release", std::to_string(binary.target.toolkit.release())},
                       {"sanitizer", settings.sanitizer ? "true" : "false"},
                       {"debug_level", std::to_string(settings.debug_level)}};
  for (const std::string& word : settings.debug) facts_.conditions.emplace("debug", word);
  qualify(binary.is_static() ? "static" : "dynamic");
  if (binary.specialization) qualify("specialized");
  if (binary.packaged()) qualify("packaged");
  if (binary.relocatable) qualify("relocatable");
}

void Commands::define(const std::string& flag) {
  if (!user_defines(binary_.unit.options, flag.substr(2, flag.find('=') - 2))) macros_.emplace_back(flag);
}

Args Commands::flags(std::string_view list) const {
  Args args;
  binary_.target.profile.edit(list, binary_.unit, facts_, args);
  return args;
}

Args Commands::compiler_line(std::string_view list, const Occasion& occasion) const {
  Facts facts = facts_;
  facts.variables.emplace("arch", binary_.target.chip.archs.at(occasion.core));
  facts.conditions.insert(
      {{"step", occasion.step}, {"core", to_string(occasion.core)}, {"kernel_type", occasion.kernel_type}});
  Args line;
  binary_.target.profile.edit(list, binary_.unit, facts, line);
  Args options = binary_.unit.options;
  binary_.target.profile.edit("options", binary_.unit, facts, options);
  options.insert(options.begin(), macros_.begin(), macros_.end());

  const auto folders = std::stable_partition(line.begin(), line.end(), [](const Arg& arg) {
    return arg.kind != Arg::Kind::search_folder || arg.text != "-I";
  });
  line.insert(folders, options.begin(), options.end());
  return line;
}

Job compiler_job(std::string variant, Path compiler, Args line, const Path& source, const Path& output) {
  const std::filesystem::path extension = std::filesystem::path(output.name).extension();
  line.emplace_back(extension == ".s" ? "-S" : "-c");
  if (extension == ".i") line.emplace_back("-E");
  append(line,
         {Arg::source(source), "-o", extension == ".o" ? Arg::output(output) : Arg::text_output(output)});
  return {std::move(variant), std::move(compiler), std::move(line), Dependencies::compiler};
}

}  // namespace kiln::cann
