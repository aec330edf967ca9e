#pragma once

#include <memory>
#include <set>
#include <string>

#include "kiln/cancellation.h"
#include "kiln/toolchain.h"
#include "plugin/plugins.h"
#include "profile/soc_names.h"
#include "profile/toolchain_profile.h"
#include "run/runner.h"
#include "support/once_map.h"

namespace kiln {

/// One toolchain, set up for one SoC.
struct Target {
  std::string toolchain_name;
  std::string plugin_file;  ///< For a toolchain in YAML, its configuration.
  std::vector<ToolchainPlugin::Setting> settings;
  std::unique_ptr<ToolchainProfile> profile;
  std::unique_ptr<Toolchain> toolchain;
};

/// The SoCs and toolchains that a Session can build for. Each is loaded once, when first used. Thread-safe.
class Targets {
 public:
  /// `runner` asks the device. Both arguments outlive this.
  Targets(const Environment& environment, Runner& runner)
      : environment_(environment), runner_(runner), plugins_(environment), catalog_(environment) {}

  const Environment& environment() const { return environment_; }
  Plugins& plugins() { return plugins_; }
  SocCatalog& catalog() { return catalog_; }

  /// What a spelling means. "auto" asks the device.
  const SocMatch& resolve(const Value& spelling, const Cancellation& cancellation = {});
  /// `toolchain` is null for the SoC's own. Throws Error if the plugin or its tools are missing.
  const Target& open(const Soc& soc, const Value& toolchain);
  /// The part of `open` that needs no tools. `toolchain` is in lower case. Throws Error for a mistake.
  std::unique_ptr<ToolchainProfile> read_profile(const Soc& soc, const std::string& toolchain);

  /// Throws a configuration Error for a misspelt value, and returns warnings about what else in the user's
  /// profiles has no effect. `project` may use values too.
  std::set<std::string> check_profiles(const Soc& soc, const Target& target, const Value& project = {});
  /// The keys that a toolchain adds to a kernel. Throws Error if it is missing or broken.
  std::vector<ToolchainPlugin::Setting> settings_of(const std::string& toolchain);
  /// Of plugins, which may be no toolchains, and of toolchains' configurations.
  std::vector<std::string> names();
  /// What `open` can be given, sorted. It loads every plugin.
  std::vector<std::string> toolchains();

  /// `toolchain`, or else the SoC's own.
  static const Value& toolchain_for(const Soc& soc, const Value& toolchain);

 private:
  SocMatch detect(const Cancellation& cancellation);
  /// True for one that is broken too, so that it gets its own error.
  bool is_toolchain(const std::string& name);
  [[noreturn]] void fail_unknown(const Value& toolchain);

  const Environment& environment_;
  Runner& runner_;
  Plugins plugins_;
  SocCatalog catalog_;
  OnceMap<std::string, SocMatch> matches_;
  OnceMap<std::string, Target> targets_;
};

}  // namespace kiln
