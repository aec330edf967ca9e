#include "pipeline/project_check.h"

#include <algorithm>

#include "project/kernel_keys.h"
#include "project/typing_mistakes.h"

namespace kiln {
namespace {

/// The keys that toolchains declare.
class Settings {
 public:
  Settings(Plugins& plugins, const std::set<std::string>& toolchains) : plugins_(plugins) {
    for (const std::string& name : toolchains) add(name);
  }

  void check(const Value& keys) {
    for (const Value& field : keys.fields()) {
      if (!is_core_kernel_key(field.key()) && !accepts(field) && !all_loaded_) {
        for (const std::string& name : plugins_.names()) add(name);
        all_loaded_ = true;
      }
    }
    std::vector<std::string_view> names = core_kernel_keys();
    for (const ToolchainPlugin::Setting& setting : known_) {
      if (std::find(names.begin(), names.end(), setting.name) == names.end())
        names.emplace_back(setting.name);
    }
    keys.expect_keys(names);
    for (const Value& field : keys.fields()) {
      if (all_loaded_ && !is_core_kernel_key(field.key()) && !accepts(field)) throw Error(*refusal_);
    }
  }

 private:
  void add(const std::string& toolchain) {
    try {
      if (const auto* plugin = plugins_.find<ToolchainPlugin>(toolchain)) {
        for (ToolchainPlugin::Setting& setting : plugin->settings()) known_.push_back(std::move(setting));
      }
    } catch (const Error&) {
      // A broken plugin is reported when a build needs it.
    }
  }

  /// Whether some toolchain takes this key with this value. If not, `refusal_` may say why.
  bool accepts(const Value& field) {
    refusal_.reset();
    for (const ToolchainPlugin::Setting& setting : known_) {
      if (!same_key(setting.name, field.key())) continue;
      try {
        if (field && setting.check) setting.check(field);
        return true;
      } catch (const Error& error) {
        if (!refusal_) refusal_ = error;
      }
    }
    return false;
  }

  Plugins& plugins_;
  std::vector<ToolchainPlugin::Setting> known_;
  std::optional<Error> refusal_;
  bool all_loaded_ = false;
};

void forbid(const Value& keys, std::string_view key, const std::string& place) {
  if (keys[key])
    throw Error(ErrorKind::configuration, keys[key].key_location(),
                "'" + std::string(key) + "' cannot stand in " + place);
}

/// Calls `visit` with `defaults`, each kernel, and each entry of their `per_soc`.
void for_each_key_set(const Project& project, const std::function<void(const Value&)>& visit) {
  const auto visit_with_overrides = [&](const Value& keys) {
    visit(keys);
    for (const Value& overrides : keys["per_soc"].fields()) visit(overrides);
  };
  visit_with_overrides(project.document()["defaults"]);
  for (const Value& kernel : project.document()["kernels"].items()) visit_with_overrides(kernel);
}

}  // namespace

void check_project(const Project& project, const std::set<std::string>& toolchains, Targets& targets,
                   std::set<std::string>& warnings) {
  Settings settings(targets.plugins(), toolchains);
  for_each_key_set(project, [&](const Value& keys) {
    settings.check(keys);
    check_for_joined_defines(keys["defines"], warnings);
    check_core_keys(keys);
    for (const Value& overrides : keys["per_soc"].fields()) {
      for (const char* key : {"name", "socs", "per_soc"}) forbid(overrides, key, "per_soc");
    }
  });
  forbid(project.document()["defaults"], "name", "defaults");
}

}  // namespace kiln
