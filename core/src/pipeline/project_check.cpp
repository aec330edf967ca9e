#include "pipeline/project_check.h"

#include <algorithm>

#include "project/kernel_keys.h"
#include "project/typing_mistakes.h"

namespace kiln {
namespace {

void forbid(const Value& keys, std::string_view key, const std::string& place) {
  if (keys[key])
    throw Error(ErrorKind::configuration, keys[key].key_location(),
                "'" + std::string(key) + "' cannot stand in " + place);
}

}  // namespace

ProjectCheck::ProjectCheck(Targets& targets, const std::set<std::string>& likely_toolchains,
                           std::set<std::string>& warnings)
    : targets_(targets), warnings_(warnings) {
  for (const std::string& name : likely_toolchains) add_settings(name, true);
}

void ProjectCheck::check_defaults(const Value& defaults) {
  check_kernel(defaults);
  forbid(defaults, "name", "defaults");
}

void ProjectCheck::check_kernel(const Value& kernel) {
  check_keys(kernel);
  for (const Value& overrides : kernel["per_soc"].fields()) {
    for (const char* key : {"name", "socs", "per_soc"}) forbid(overrides, key, "per_soc");
    check_keys(overrides);
  }
}

void ProjectCheck::check_keys(const Value& keys) {
  check_settings(keys);
  check_for_joined_defines(keys["defines"], warnings_);
  check_core_keys(keys);
  check_after_link(keys["after_link"]);
}

void ProjectCheck::check_settings(const Value& keys) {
  for (const Value& field : keys.fields()) {
    if (!is_core_kernel_key(field.key()) && !accepts(field) && !all_loaded_) {
      for (const std::string& name : targets_.names()) add_settings(name, false);
      all_loaded_ = true;
    }
  }
  std::vector<std::string_view> names = core_kernel_keys();
  for (const ToolchainPlugin::Setting& setting : known_) {
    if (std::find(names.begin(), names.end(), setting.name) == names.end()) names.emplace_back(setting.name);
  }
  const auto is_known = [&](const Value& field) {
    return std::any_of(names.begin(), names.end(),
                       [&](std::string_view name) { return same_key(name, field.key()); });
  };
  if (broken_ && !std::all_of(keys.fields().begin(), keys.fields().end(), is_known)) throw Error(*broken_);
  keys.expect_keys(names);
  for (const Value& field : keys.fields()) {
    if (all_loaded_ && !is_core_kernel_key(field.key()) && !accepts(field)) throw Error(*refusal_);
  }
}

void ProjectCheck::add_settings(const std::string& toolchain, bool is_likely) {
  try {
    for (ToolchainPlugin::Setting& setting : targets_.settings_of(toolchain))
      known_.push_back(std::move(setting));
  } catch (const Error& error) {
    // A broken toolchain is reported when a build needs it, or when an unknown key may be its own.
    if (error.where().file && is_likely) broken_ = error;
  }
}

/// Whether some toolchain takes this key with this value. If not, `refusal_` may say why.
bool ProjectCheck::accepts(const Value& field) {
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

}  // namespace kiln
