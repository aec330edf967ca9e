#pragma once

#include <string>

#include "kiln/export.h"

// A built plugin must load in every later kiln. So no struct that crosses the boundary, and no class that
// plugins implement, may change; a new ability is a new interface. See "Compatibility" in docs/plugins.md.

namespace kiln {

/// What a plugin exports for each interface that it implements. This layout never changes.
struct PluginEntry {
  int interface_version;
  int string_size;  ///< Tells the two libstdc++ ABIs apart.
  void* (*create)();
};

}  // namespace kiln

/// Exports `Class` as this plugin's `kiln::Interface`, as in KILN_PLUGIN(ToolchainPlugin, MyPlugin).
/// A plugin named NAME is the file kiln-NAME.so.
#define KILN_PLUGIN(Interface, Class)                                \
  extern "C" KILN_API const ::kiln::PluginEntry kiln_##Interface = { \
      ::kiln::Interface::kVersion, sizeof(std::string),              \
      []() -> void* { return static_cast<::kiln::Interface*>(new (Class)()); }}
