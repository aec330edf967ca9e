#include "plugin/inventory.h"

#include "kiln/device_probe.h"
#include "kiln/front_end.h"
#include "kiln/operator_plugin.h"
#include "kiln/project_importer.h"
#include "kiln/remote_storage.h"
#include "kiln/runtime_plugin.h"
#include "kiln/stage_plugin.h"
#include "kiln/toolchain.h"
#include "plugin/plugins.h"

namespace kiln {
namespace {

template <typename... Interfaces>
void find_interfaces(Plugins& plugins, PluginInfo& info) {
  ((plugins.find<Interfaces>(info.name) != nullptr ? info.interfaces.push_back(Interfaces::kName) : void()),
   ...);
}

}  // namespace

std::vector<PluginInfo> list_plugins(const Environment& environment) {
  Plugins plugins(environment);
  std::vector<PluginInfo> infos;
  for (const std::string& name : plugins.names()) {
    PluginInfo& info = infos.emplace_back(PluginInfo{name});
    try {
      info.file = plugins.file_of(name);
      find_interfaces<ToolchainPlugin, DeviceProbe, ProjectImporter, ProjectDrafter, RemoteStorage,
                      RemoteCodec, RuntimePlugin, PackagePlugin, OperatorPackagePlugin, TilingPlugin,
                      OperatorRuntimePlugin, FrontEnd, StagePlugin>(plugins, info);
      if (info.interfaces.empty())
        info.fault = info.file + " has no interface that this kiln knows; does its source use KILN_PLUGIN?";
    } catch (const std::exception& error) {
      info.fault = error.what();
    }
  }
  return infos;
}

}  // namespace kiln
