#include "ascend/opc/command_line.h"

#include <algorithm>
#include <filesystem>
#include <set>

#include "ascend/opc/python_job.h"
#include "util/text.h"

namespace kiln::opc {
namespace {

/// All that take a value, since any of them may be cut short to a start that is unique.
constexpr std::string_view kOptions[] = {"aicore_num",
                                         "bin_filename",
                                         "core_type",
                                         "debug_dir",
                                         "deterministic",
                                         "dynamic_param_mode",
                                         "graph",
                                         "impl_mode",
                                         "input_param",
                                         "kernel-template-input",
                                         "log",
                                         "main_func",
                                         "op_debug_config",
                                         "op_debug_level",
                                         "op_mode",
                                         "op_relocatable_kernel_binary",
                                         "op_super_kernel_options",
                                         "optional_input_mode",
                                         "optional_output_mode",
                                         "output",
                                         "simplified_key_mode",
                                         "soc_version",
                                         "tiling_key"};

/// Empty if there is no such option, or several.
std::string full_name(std::string_view start) {
  const auto fits = [&](std::string_view name) { return boost::starts_with(name, start); };
  if (std::count_if(std::begin(kOptions), std::end(kOptions), fits) != 1) return {};
  return std::string(*std::find_if(std::begin(kOptions), std::end(kOptions), fits));
}

std::string resolved(const std::string& folder, const std::string& name) {
  const std::filesystem::path path = std::filesystem::path(folder) / name;
  std::error_code error;
  const std::filesystem::path real = std::filesystem::weakly_canonical(path, error);
  return error ? path : real;
}

}  // namespace

CommandLine::CommandLine(const FrontEnd::Call& call) : folder_(call.folder) {
  auto word = call.arguments.begin();
  const auto end = call.arguments.end();
  if (word != end && boost::contains(*word, ".py") && !boost::starts_with(*word, "--"))
    script = resolved(folder_, *word++);
  for (; word != end; ++word) {
    const std::string head = word->substr(0, word->find('='));
    const std::string name = boost::starts_with(head, "--") ? full_name(head.substr(2)) : "";
    if (!name.empty() && head.size() < word->size()) {
      options_[name] = word->substr(head.size() + 1);
    } else if (!name.empty() && word + 1 != end) {
      options_[name] = *++word;
    } else if (first_fault_.empty()) {
      first_fault_ = name.empty() ? "kiln does not know the argument " + head : head + " has no value";
    }
  }
}

void CommandLine::expect(const std::string& option, const std::vector<std::string>& choices) const {
  const std::optional<std::string> value = find(option);
  if (value && std::find(choices.begin(), choices.end(), *value) == choices.end())
    leave_to_vendor("--" + option + " is '" + *value + "', and kiln knows only " +
                    boost::join(choices, ", "));
}

void CommandLine::check() const {
  if (!first_fault_.empty()) leave_to_vendor(first_fault_);
  for (const std::string option : {"aicore_num", "bin_filename", "core_type", "graph"}) {
    if (find(option)) leave_to_vendor("kiln does not take --" + option);
  }
  if (script.empty()) leave_to_vendor("the first argument is no Python script");
  for (const std::string option : {"main_func", "input_param", "soc_version"}) {
    if ((*this)[option].empty()) leave_to_vendor("--" + option + " is missing");
  }
  expect("deterministic", {"all", "true", "false"});
  expect("dynamic_param_mode", {"unfolded", "folded_with_desc"});
  expect("op_debug_level", {"0", "1", "2", "3"});
  expect("op_mode", {"dynamic"});
  expect("op_relocatable_kernel_binary", {"true", "True", "false", "False"});
  expect("optional_input_mode", {"gen_placeholder", "no_placeholder"});
  expect("optional_output_mode", {"gen_placeholder", "no_placeholder"});
  expect("simplified_key_mode", {"0", "1"});
  const std::vector<std::string> keys = tiling_keys();
  if (std::set(keys.begin(), keys.end()).size() != keys.size()) leave_to_vendor("--tiling_key repeats a key");
}

std::optional<std::string> CommandLine::find(const std::string& option) const {
  const auto found = options_.find(option);
  return found == options_.end() ? std::nullopt : std::optional(found->second);
}

std::string CommandLine::path(const std::string& option) const {
  return (*this)[option].empty() ? folder_ : resolved(folder_, (*this)[option]);
}

std::optional<std::string> CommandLine::impl_mode() const {
  if (!find("impl_mode")) return std::nullopt;
  std::vector<std::string> modes = util::split((*this)["impl_mode"], ',');
  modes.erase(std::remove(modes.begin(), modes.end(), "optional"), modes.end());
  return boost::join(modes, ",");
}

bool CommandLine::has_optional_impl_mode() const {
  return boost::contains((*this)["impl_mode"], "optional");
}

std::optional<int> CommandLine::key_mode() const {
  return find("simplified_key_mode") ? std::optional<int>((*this)["simplified_key_mode"] == "1")
                                     : std::nullopt;
}

bool CommandLine::relocatable() const {
  return boost::iequals((*this)["op_relocatable_kernel_binary"], "true");
}

std::vector<std::string> CommandLine::debug_words() const {
  return util::split((*this)["op_debug_config"], ',');
}

bool CommandLine::keeps_intermediate_files() const {
  return boost::contains((*this)["op_debug_config"], "dump_") || find("op_debug_level").value_or("0") != "0";
}

std::vector<std::string> CommandLine::tiling_keys() const {
  return util::split((*this)["tiling_key"], ',');
}

}  // namespace kiln::opc
