#include "ascend/init/setting_calls.h"

#include <algorithm>
#include <utility>

namespace kiln::cann {
namespace {

bool is_setting(const std::string& name) {
  return is_kernel_command(name) || is_library_command(name);
}

/// The settings that a function or macro makes, itself or through others.
class Helpers {
 public:
  explicit Helpers(const CMakeTree& cmake) : cmake_(cmake) {}

  const std::vector<const CMakeCall*>& settings_of(const std::string& name) {
    const auto [known, is_new] = settings_.try_emplace(name);
    if (!is_new) return known->second;
    std::set<std::string> seen{name};
    for (std::vector<const CMakeCall*> waiting = cmake_.calls_in(name); !waiting.empty();) {
      for (const CMakeCall* call : std::exchange(waiting, {})) {
        if (is_setting(call->name)) {
          known->second.push_back(call);
        } else if (seen.insert(call->name).second) {
          for (const CMakeCall* inner : cmake_.calls_in(call->name)) waiting.push_back(inner);
        }
      }
    }
    return known->second;
  }

 private:
  const CMakeTree& cmake_;
  std::map<std::string, std::vector<const CMakeCall*>> settings_;
};

/// Unlike SourceTree::operator_of, this knows the operators outside the root too.
fs::path owner_of(const SourceTree& tree, fs::path folder) {
  std::error_code unreadable;
  for (; is_below(folder / "", tree.top()) && folder.has_relative_path(); folder = folder.parent_path()) {
    if (fs::is_directory(folder / "op_kernel", unreadable)) return folder;
  }
  return {};
}

/// For each CMake file, the folders for which it may run.
std::map<fs::path, std::set<fs::path>> folders_by_file(const SourceTree& tree, CMakeTree& cmake) {
  std::map<fs::path, std::set<fs::path>> folders;
  for (const fs::path& file : cmake.files()) {
    if (!is_cmake_list(file)) continue;
    for (const fs::path& included : cmake.included_by(file)) folders[included].insert(file.parent_path());
  }
  for (const fs::path& file : cmake.files()) {
    // A file that nothing is seen to include may still be reached, in a way that only CMake can follow.
    std::set<fs::path>& own = folders[file];
    if (own.empty() || is_cmake_list(file) || !owner_of(tree, file.parent_path()).empty())
      own.insert(file.parent_path());
  }
  return folders;
}

}  // namespace

bool is_kernel_command(const std::string& name) {
  return is_among(name, {"add_kernel_sources", "add_opc_config", "add_ops_compile_options",
                         "add_ops_tiling_keys", "npu_op_kernel_options", "npu_op_kernel_sources"});
}

bool is_library_command(const std::string& name) {
  return is_among(name, {"ascendc_library", "ascendc_compile_definitions", "ascendc_compile_options",
                         "ascendc_include_directories"});
}

CMakeWords kernel_section(const CMakeCall& call, std::string_view keyword) {
  return call.section(keyword, {"OP_NAME", "OP_TYPE", "COMPUTE_UNIT", "OPTIONS", "KERNEL_DIR", "KERNEL_FILE",
                                "TILING_KEYS", "CONFIG"});
}

std::optional<CMakeWord> named_operator(const CMakeCall& call) {
  if (call.name == "add_kernel_sources") return std::nullopt;
  const bool names_source = call.name == "npu_op_kernel_sources";
  CMakeWords names = kernel_section(call, names_source ? "OP_TYPE" : "OP_NAME");
  if (names.empty() && !names_source) names = kernel_section(call, "");
  if (names.empty()) return std::nullopt;
  return names.back();
}

bool SettingCall::is_on_the_way_to(const fs::path& last) const {
  return is_direct() && is_cmake_list(file) && (last == folder || is_below(last, folder));
}

std::vector<SettingCall> find_setting_calls(SourceTree& tree, CMakeTree& cmake) {
  const std::map<fs::path, std::set<fs::path>> folders = folders_by_file(tree, cmake);
  Helpers helpers(cmake);
  const auto makes_settings = [&](const CMakeCall& call) {
    return call.definition.empty() && (is_setting(call.name) || !helpers.settings_of(call.name).empty());
  };
  std::vector<SettingCall> found;
  for (const auto& [file, users] : folders) {
    if (std::none_of(cmake.calls(file).begin(), cmake.calls(file).end(), makes_settings)) continue;
    for (const fs::path& folder : users) {
      const fs::path owner = owner_of(tree, folder);
      const fs::path project = cmake.project_of(folder);
      for (const CMakeCommand& command : cmake.commands(file)) {
        if (!makes_settings(command)) continue;
        const std::vector<const CMakeCall*> itself{&command};
        for (const CMakeCall* setting : is_setting(command.name) ? itself : helpers.settings_of(command.name))
          found.push_back({setting, &command, file, folder, owner, project});
      }
    }
  }
  std::stable_sort(found.begin(), found.end(),
                   [](const SettingCall& a, const SettingCall& b) { return a.folder < b.folder; });
  return found;
}

std::string place_of(const SourceTree& tree, const fs::path& file, const CMakeCall& call) {
  return tree.shown(file) + ":" + std::to_string(call.line);
}

}  // namespace kiln::cann
