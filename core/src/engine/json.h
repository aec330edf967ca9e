#pragma once

#include <string>
#include <vector>

#include "kiln/session.h"
#include "pipeline/export/export.h"
#include "plugin/inventory.h"

namespace kiln {

using Counts = std::vector<std::pair<std::string, std::uint64_t>>;

std::string to_json(const Plan& plan);
std::string to_json(const Report& report);
std::string to_json(const std::vector<PluginInfo>& plugins);
/// On one line.
std::string to_json(const Counts& counts);

/// The jobs that ran, in Chrome's trace event format.
std::string to_trace(const Report& report);
std::string to_compile_commands(const ExportedBuild& exported);

}  // namespace kiln
