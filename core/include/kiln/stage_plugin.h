#pragma once

#include <string>

#include "kiln/plugin.h"
#include "kiln/toolchain.h"

namespace kiln {

/// Adds steps after the link of any toolchain. An item of `after_link` names it under `plugin`.
class StagePlugin {
 public:
  static constexpr int kVersion = 1;
  static constexpr const char* kName = "StagePlugin";

  /// One binary. What it refers to outlives the steps.
  struct Request {
    const Unit& unit;
    const Profile& profile;
    const Environment& environment;
    const Value& settings;  ///< The item's `with`.
    std::string name;       ///< What ${name} stands for in a YAML step.
    Path binary;            ///< As the link, or the item before, left it.
    std::string folder;     ///< Below the work folder, for this call alone.

    Path work_file(const std::string& file) const { return {Root::work, folder + "/" + file}; }
  };

  virtual ~StagePlugin() = default;
  /// Returns the work file that is the binary from now on, which may be `request.binary`. What it publishes
  /// lands beside the binary. It may be called from several threads.
  virtual Path after_link(Steps& steps, const Request& request) const = 0;
};

}  // namespace kiln
