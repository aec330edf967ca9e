#pragma once

#include <optional>

#include "ascend/init/cmake_tree.h"

namespace kiln::cann {

/// Whether the command says how an operator's kernel is compiled.
bool is_kernel_command(const std::string& name);
/// Whether it declares a library of kernels for direct launch, or gives options to one.
bool is_library_command(const std::string& name);

/// The operator that a kernel command is for, which may be ALL. None if it names none.
std::optional<CMakeWord> named_operator(const CMakeCall& call);
/// The arguments after one keyword of a kernel command that names its operator.
CMakeWords kernel_section(const CMakeCall& call, std::string_view keyword);

/// A kernel command or library command that a build may run.
struct SettingCall {
  const CMakeCall* setting;
  const CMakeCommand* command;  ///< The setting itself, or a call of a function or macro that leads to it.
  fs::path file;                ///< That of `command`.
  fs::path folder;              ///< That of the CMakeLists.txt which is `file`, or includes it.
  fs::path owner;               ///< The operator's folder that holds `folder`; empty if none does.
  fs::path project;

  bool is_direct() const { return setting == command; }
  /// Whether it stands plainly in a CMakeLists.txt of `last` or of a folder above that.
  bool is_on_the_way_to(const fs::path& last) const;
  bool is_in_build_of(const fs::path& path) const { return path == project || is_below(path, project); }
};

/// Those of the whole tree, the upper folders first.
std::vector<SettingCall> find_setting_calls(SourceTree& tree, CMakeTree& cmake);

/// The file and line.
std::string place_of(const SourceTree& tree, const fs::path& file, const CMakeCall& call);

}  // namespace kiln::cann
