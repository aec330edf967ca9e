#pragma once

#include <memory>
#include <set>
#include <string>
#include <vector>

#include "kiln/stage_plugin.h"
#include "pipeline/selection.h"
#include "pipeline/yaml/step_commands.h"

namespace kiln {

/// All that YAML adds to the recipes of one kernel: the steps of a toolchain that is no plugin, and those
/// of `after_link`.
class YamlSteps : public std::enable_shared_from_this<YamlSteps> {
 public:
  /// A caller that takes the binary alone has no use for the steps that add files.
  enum class Wanted { all_files, binary };

  /// An item of `after_link` whose conditions hold.
  struct LaterStep {
    StepTemplate step;
    const StagePlugin* plugin = nullptr;
    std::string plugin_file;
  };

  /// Null if there is nothing to add. Call it before the toolchain sees `unit`, whose settings then have
  /// `after_link` if such steps follow. `keys` are the kernel's; the other arguments outlive the result.
  /// Throws a configuration Error.
  static std::shared_ptr<const YamlSteps> of(Targets& targets, const Target& target, Unit& unit,
                                             const Value& keys, bool is_for_jit = false);
  /// The programs that a kernel with no keys of its own would need. Throws as a build would.
  static std::set<std::string> tools_of(Targets& targets, const Target& target);

  YamlSteps(Targets& targets, const Target& target, const Unit& unit, const Value& keys, bool is_for_jit);

  /// Puts a recipe with these steps in front of the binary's own. Throws a configuration Error.
  void add_to(BinaryToBuild& binary, Wanted wanted) const;

  const ToolchainProfile& profile;
  const Unit& unit;
  const Environment& environment;
  const StepCommands commands;
  std::vector<LaterStep> later_steps;
  std::set<std::string> warnings;
};

}  // namespace kiln
