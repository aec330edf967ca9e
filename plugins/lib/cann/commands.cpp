#include "cann/commands.h"

#include <algorithm>
#include <filesystem>

namespace kiln::cann {
std::optional<std::string> macro_value(const Args& line, std::string_view macro) {
  std::optional<std::string> value;
  for (std::size_t i = 0; i < line.size(); ++i) {
    std::string flag = line[i].text;
    if ((flag == "-D" || flag == "-U") && i + 1 < line.size()) flag += line[++i].text;
    const std::size_t equals = flag.find('=');
    if (flag.substr(0, equals) == "-U" + std::string(macro)) value.reset();
    if (flag.substr(0, equals) == "-D" + std::string(macro))
      value = equals == std::string::npos ? "1" : flag.substr(equals + 1);
  }
  return value;
}

Commands::Commands(const Binary& binary) : binary_(binary), facts_(binary.target.release_facts()) {
  const Settings& settings = binary.settings;
  facts_.variables = {{"host", binary.target.toolkit.host_folder()}};
  assume("sanitizer", settings.sanitizer ? "true" : "false");
  assume("debug_level", std::to_string(settings.debug_level));
  for (const std::string& word : settings.debug) assume("debug", word);
  qualify(binary.is_static() ? "static" : "dynamic");
  if (binary.specialization) qualify("specialized");
  if (binary.packaged()) qualify("packaged");
  if (binary.relocatable) qualify("relocatable");
}

void Commands::define(const std::string& flag) {
  if (!macro_value(binary_.unit.options, flag.substr(2, flag.find('=') - 2))) macros_.emplace_back(flag);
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
  if (occasion.relays_dump) facts.conditions.emplace("dump", "relayed");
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
