#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "kiln/toolchain.h"
#include "pipeline/targets.h"

namespace kiln {

/// Checks every key of `defaults` or of a kernel, whether or not this build uses it. A key that none of the
/// likely toolchains declares is looked for in the others. Each check throws a configuration Error.
class ProjectCheck {
 public:
  ProjectCheck(Targets& targets, const std::set<std::string>& likely_toolchains,
               std::set<std::string>& warnings);

  void check_defaults(const Value& defaults);
  void check_kernel(const Value& kernel);

 private:
  void add_settings(const std::string& toolchain, bool is_likely);
  void check_keys(const Value& keys);
  void check_settings(const Value& keys);
  bool accepts(const Value& field);

  Targets& targets_;
  std::set<std::string>& warnings_;
  std::vector<ToolchainPlugin::Setting> known_;
  std::optional<Error> refusal_;
  std::optional<Error> broken_;  ///< The mistake in a likely toolchain's configuration.
  bool all_loaded_ = false;
};

}  // namespace kiln
