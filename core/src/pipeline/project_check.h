#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "kiln/toolchain.h"
#include "plugin/plugins.h"

namespace kiln {

/// Checks every key of `defaults` or of a kernel, whether or not this build uses it. A key that none of the
/// likely toolchains declares is looked for in the other plugins. Each check throws a configuration Error.
class ProjectCheck {
 public:
  ProjectCheck(Plugins& plugins, const std::set<std::string>& likely_toolchains,
               std::set<std::string>& warnings);

  void check_defaults(const Value& defaults);
  void check_kernel(const Value& kernel);

 private:
  void add_settings(const std::string& toolchain);
  void check_keys(const Value& keys);
  void check_settings(const Value& keys);
  bool accepts(const Value& field);

  Plugins& plugins_;
  std::set<std::string>& warnings_;
  std::vector<ToolchainPlugin::Setting> known_;
  std::optional<Error> refusal_;
  bool all_loaded_ = false;
};

}  // namespace kiln
