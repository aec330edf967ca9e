#pragma once

#include <string>
#include <vector>

#include "kiln/environment.h"

namespace kiln {

struct PluginInfo {
  std::string name;
  std::string file;
  std::vector<std::string> interfaces;
  std::string fault;  ///< Why it cannot be used; empty if it can.
};

/// Loads every plugin that kiln would find, and says what it offers.
std::vector<PluginInfo> list_plugins(const Environment& environment);

}  // namespace kiln
