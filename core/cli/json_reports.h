#pragma once

#include <string>
#include <vector>

#include "doctor/checkup.h"
#include "kiln/session.h"
#include "pipeline/export/export.h"
#include "plugin/inventory.h"

namespace kiln::cli {

std::string to_json(const Report& report);
std::string to_json(const std::vector<PluginInfo>& plugins);
std::string to_json(const std::vector<Check>& checks);

/// The jobs that ran, in Chrome's trace event format.
std::string to_trace(const Report& report);
std::string to_compile_commands(const ExportedBuild& exported);

}  // namespace kiln::cli
