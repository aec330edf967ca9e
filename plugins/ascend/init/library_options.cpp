#include "ascend/init/library_options.h"

#include <algorithm>

#include "ascend/init/cmake_options.h"
#include "util/text.h"

namespace kiln::cann {
namespace {

using Calls = std::vector<const SettingCall*>;

/// A word that starts with an unknown variable is compared by what follows that.
bool names_file(const std::string& text, const fs::path& folder, const fs::path& file) {
  const std::string tail = text.substr(text.rfind('}') + 1);
  return (folder / text).lexically_normal() == file ||
         (tail != text && boost::starts_with(tail, "/") && boost::ends_with(file.native(), tail));
}

bool may_name_file(const std::string& text, const fs::path& folder, const fs::path& file) {
  if (!boost::contains(text, "$")) return may_become((folder / text).lexically_normal(), file);
  const std::size_t up = text.rfind("../");
  return may_become("*" + text.substr(up == std::string::npos ? 0 : up + 2), file);
}

/// The libraries that have a word which `matches` the source.
Calls libraries_of(const Calls& calls, const fs::path& source, decltype(names_file)& matches) {
  Calls found;
  for (const SettingCall* call : calls) {
    if (call->setting->name != "ascendc_library") continue;
    const auto has_source = [&](const CMakeWords& words) {
      return std::any_of(words.begin(), words.end(),
                         [&](const CMakeWord& word) { return matches(word.text, call->folder, source); });
    };
    const CMakeWords& words = call->setting->arguments;
    if (has_source({words.begin() + 1, words.end()}) ||
        (!call->is_direct() && has_source(call->command->arguments)))
      found.push_back(call);
  }
  return found;
}

bool may_be_for(const SettingCall& call, const SettingCall& library) {
  if (call.command == library.command) return true;
  const auto targets = [](const SettingCall& each) {
    const CMakeWord& target = each.setting->arguments[0];
    const bool is_passed = !each.is_direct() && boost::starts_with(target.text, "${") &&
                           boost::ends_with(target.text, "}") && !each.command->arguments.empty();
    return is_passed ? each.command->arguments : CMakeWords{target};
  };
  // Each call of a helper that declares a library gives options to its own.
  if (!call.is_direct() && call.command->name == library.command->name) return false;
  for (const CMakeWord& a : targets(call)) {
    for (const CMakeWord& b : targets(library)) {
      if (may_become(a.text, b.text) || may_become(b.text, a.text)) return true;
    }
  }
  return false;
}

bool surely_is_for(const SettingCall& call, const SettingCall& library) {
  const std::vector<int>& blocks = call.command->blocks;
  return call.setting->arguments[0].text == library.setting->arguments[0].text &&
         (blocks.empty() ||
          (call.file == library.file && boost::starts_with(library.command->blocks, blocks)));
}

CMakeWords options_of(const SettingCall& call) {
  const CMakeCall& setting = *call.setting;
  CMakeWords words;
  for (auto word = setting.arguments.begin() + 1; word != setting.arguments.end(); ++word) {
    if (is_among(word->text, {"PRIVATE", "PUBLIC", "INTERFACE"})) continue;
    CMakeWord& option = words.emplace_back(*word);
    if (setting.name == "ascendc_include_directories") {
      const bool is_path = option.is_known && !boost::starts_with(option.text, "$");
      option.text = "-I" + (is_path ? call.folder / option.text : fs::path(option.text)).string();
    }
    if (setting.name == "ascendc_compile_definitions" && !boost::starts_with(option.text, "-D"))
      option.text.insert(0, "-D");
  }
  return words;
}

}  // namespace

std::vector<std::string> read_library_options(const Context& context, const fs::path& source,
                                              Doubts& doubts) {
  Calls calls;
  for (const SettingCall& call : context.setting_calls) {
    if (is_library_command(call.setting->name) && !call.setting->arguments.empty()) calls.push_back(&call);
  }
  const auto is_read = [&](const SettingCall* call) { return call->is_on_the_way_to(source.parent_path()); };
  Calls libraries = libraries_of(calls, source, names_file);
  const auto first_read = std::find_if(libraries.begin(), libraries.end(), is_read);
  const SettingCall* certain = first_read == libraries.end() ? nullptr : *first_read;
  if (libraries.empty()) {
    for (const SettingCall* library : libraries_of(calls, source, may_name_file)) {
      if (library->is_in_build_of(source)) libraries.push_back(library);
    }
  }

  std::vector<std::string> options;
  for (const SettingCall* call : calls) {
    const auto is_target = [&](const SettingCall* library) {
      return call->is_in_build_of(library->folder) && may_be_for(*call, *library);
    };
    if (call->setting->name == "ascendc_library" ||
        std::none_of(libraries.begin(), libraries.end(), is_target))
      continue;
    const bool is_certain = certain != nullptr && is_read(call) && surely_is_for(*call, *certain);
    const std::string place = place_of(context.tree, call->file, *call->command);
    for (std::string& option : plain_options(context.tree, options_of(*call), is_certain, place, doubts))
      options.push_back(std::move(option));
  }
  return options;
}

}  // namespace kiln::cann
