#pragma once

#include <memory>
#include <string>
#include <vector>

#include "plugin/inventory.h"
#include "profile/toolchain_profile.h"

// A toolchain whose configuration has `steps` needs no plugin.

namespace kiln {

/// The keys that it adds to a kernel.
std::vector<ToolchainPlugin::Setting> yaml_settings(const std::vector<const Value*>& configuration);

/// Finds its toolkit. Its recipes only name their binaries: YamlSteps gives them their steps.
std::unique_ptr<Toolchain> open_yaml_toolchain(const std::vector<const Value*>& configuration,
                                               const Environment& environment);

/// The numbers of a kernel's `tiling_keys`; 0 alone if it has none.
std::vector<std::uint64_t> variant_keys(const Value& list);

/// The plugins, and then the toolchains that need none.
std::vector<PluginInfo> list_plugins_and_toolchains(const Environment& environment);

}  // namespace kiln
