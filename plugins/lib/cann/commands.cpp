#include "cann/commands.h"

#include <algorithm>
#include <filesystem>

#include "util/text.h"

namespace kiln::cann {
namespace {

/// Whether it stands before the profile's flags, as it does on the line of the vendor's opc.
bool is_overruled(const GnuOption& option, const ScriptCall* script) {
  const Arg& word = option.words.back();
  if (script == nullptr || script->overruling_options.count(word.text) != 0) return false;
  return word.kind != Arg::Kind::search_folder && !boost::starts_with(option.words.front().text, "-O");
}

}  // namespace

std::optional<std::string> macro_value(const Args& line, std::string_view macro) {
  std::optional<std::string> value;
  for (const GnuOption& option : parse_gnu_options(line)) {
    const std::size_t equals = option.value.find('=');
    if (option.value.substr(0, equals) != macro) continue;
    if (option.name == "-U") value.reset();
    if (option.name == "-D") value = equals == std::string::npos ? "1" : option.value.substr(equals + 1);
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
  if (binary.script) qualify("scripted");
  if (binary.script && !binary.script->auto_sync) qualify("unsynced");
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

std::vector<GnuOption> Commands::user_options(const Facts& facts) const {
  Args words = binary_.unit.options;
  binary_.target.profile.edit("options", binary_.unit, facts, words);
  std::vector<GnuOption> options = parse_gnu_options(words);
  for (GnuOption& option : options) {
    if (!option.name.empty()) continue;
    Arg& word = option.words.front();
    if (option.affects_compile) {
      throw Error(ErrorKind::configuration, word.origin,
                  "a kernel has one source, so '" + word.text + "' cannot be among its options; #include it");
    }
    word.kind = Arg::Kind::input;
    word.path = {boost::starts_with(word.text, "/") ? Root::none : Root::project,
                 std::exchange(word.text, {})};
  }
  return options;
}

Args Commands::compiler_line(std::string_view list, const Occasion& occasion) const {
  Facts facts = facts_;
  facts.variables.emplace("arch", binary_.target.chip.archs.at(occasion.core));
  facts.conditions.insert(
      {{"step", occasion.step}, {"core", to_string(occasion.core)}, {"kernel_type", occasion.kernel_type}});
  if (occasion.relays_dump) facts.conditions.emplace("dump", "relayed");
  Args line;
  binary_.target.profile.edit(list, binary_.unit, facts, line);
  Args overruled;
  Args options = macros_;
  for (const GnuOption& option : user_options(facts)) {
    if (option.affects_compile)
      append(is_overruled(option, binary_.script) ? overruled : options, option.words);
  }
  line.insert(line.begin(), overruled.begin(), overruled.end());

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
