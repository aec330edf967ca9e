#include <algorithm>

#include "cli/command.h"
#include "cli/console.h"
#include "engine/json.h"
#include "pipeline/yaml/yaml_toolchain.h"
#include "support/text.h"

namespace kiln::cli {
namespace {

void show(const std::vector<PluginInfo>& plugins) {
  for (const PluginInfo& plugin : plugins) {
    const bool works = plugin.fault.empty();
    print(column(plugin.name, 14) + column(works ? join(plugin.interfaces, ", ") : "broken", 18) +
          (works ? plugin.file : plugin.fault) + "\n");
  }
}

}  // namespace

Command plugins_command() {
  const auto json = std::make_shared<bool>(false);
  return {"plugins",
          "List the plugins and YAML toolchains, and check that each can be used",
          "kiln plugins\nKILN_PLUGIN_PATH=build kiln plugins --json",
          {{"--json", "", "Print JSON", json.get()}},
          [json](const Cancellation&) {
            const std::vector<PluginInfo> plugins = list_plugins_and_toolchains(Environment::current());
            *json ? print(to_json(plugins)) : show(plugins);
            const auto works = [](const PluginInfo& plugin) { return plugin.fault.empty(); };
            return std::all_of(plugins.begin(), plugins.end(), works) ? kDone : kBuildFailed;
          }};
}

}  // namespace kiln::cli
