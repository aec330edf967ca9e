#pragma once

#include <memory>
#include <string>

#include "engine/engine.h"

namespace kiln {

/// One SoC of a session, as far as it can be known without finding a compiler.
class Platform {
 public:
  Platform(const Session& session, const std::string& spelling)
      : session(session),
        engine(Engine::of(session)),
        soc(engine->targets().resolve(spelling).soc),
        profile(engine->targets().catalog(), soc, Targets::toolchain_for(soc, {}).text()) {}

  /// The plugin that the profile names in the value `key`.
  template <typename Interface>
  const Interface& plugin(std::string_view key) const {
    const Value& name = profile.values()[key];
    if (!name) {
      throw Error(ErrorKind::configuration,
                  "the profile of " + soc.name + " names no plugin under 'values." + std::string(key) + "'");
    }
    return current_engine().targets().plugins().get<Interface>(name.text(), name.where());
  }

  /// As `plugin`, but null if there is none, or if it lacks the interface.
  template <typename Interface>
  const Interface* find_plugin(std::string_view key) const {
    const Value& name = profile.values()[key];
    return name ? current_engine().targets().plugins().find<Interface>(name.text(), name.where()) : nullptr;
  }

  /// The one to work with. In a forked child it is not `engine`, which then only owns the SoC and its
  /// profile.
  Engine& current_engine() const { return *Engine::of(session); }

  const Session session;
  const std::shared_ptr<Engine> engine;
  const Soc& soc;
  const ToolchainProfile profile;
};

}  // namespace kiln
