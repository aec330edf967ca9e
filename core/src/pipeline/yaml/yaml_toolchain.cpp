#include "pipeline/yaml/yaml_toolchain.h"

#include <set>

#include "profile/profile_check.h"
#include "project/kernel_keys.h"
#include "support/failure.h"
#include "support/file.h"
#include "support/text.h"

namespace kiln {
namespace {

class EmptyRecipe final : public Recipe {
 public:
  explicit EmptyRecipe(std::string name) : name_(std::move(name)) {}

  std::string name() const override { return name_; }
  void compile(Steps& /*steps*/) override {}

 private:
  std::string name_;
};

void check_toolkit_keys(const Value& toolkit) {
  toolkit.expect_keys({"variable", "folders"});
  if (toolkit && toolkit["variable"].texts().size() + toolkit["folders"].texts().size() == 0)
    toolkit.fail("'toolkit' names no place; give a 'variable' or 'folders'");
}

class YamlToolchain final : public Toolchain {
 public:
  YamlToolchain(const std::vector<const Value*>& configuration, const Environment& environment)
      : summary_("the steps of " + *last_setting(configuration, "steps").where().file) {
    const Value& toolkit = last_setting(configuration, "toolkit");
    check_toolkit_keys(toolkit);
    if (toolkit) find_toolkit(toolkit, environment);
  }

  std::string toolkit() const override { return toolkit_; }
  std::string summary() const override { return summary_; }

  std::vector<std::unique_ptr<Recipe>> recipes(const Unit& unit) const override {
    std::vector<std::unique_ptr<Recipe>> recipes;
    recipes.push_back(module_recipe(unit));
    return recipes;
  }

  std::unique_ptr<Recipe> module_recipe(const Unit& unit) const override {
    return std::make_unique<EmptyRecipe>(unit.name);
  }

 private:
  void use(const std::string& folder, const std::string& reason) {
    toolkit_ = contains(folder, "..") ? real_path(folder) : normal_path(absolute_path(folder));
    while (toolkit_.size() > 1 && (ends_with(toolkit_, "/") || ends_with(toolkit_, "/.")))
      toolkit_.pop_back();
    summary_ += ", with the toolkit at " + toolkit_ + reason;
  }

  void find_toolkit(const Value& places, const Environment& environment) {
    constexpr auto kCause = Failure::Cause::cannot_start_tool;
    for (const Value& variable : places["variable"].items()) {
      const std::string& folder = environment[variable.text()];
      if (folder.empty()) continue;
      if (is_folder(folder)) return use(folder, " (named by " + variable.text() + ")");
      throw Failure(kCause, variable.where(), variable.text() + " is '" + folder + "', which is no folder",
                    "point it at the toolkit");
    }
    std::vector<std::string> tried;
    for (const Value& place : places["folders"].items()) {
      const std::string here = profile_dir_at(place.where());
      bool is_known = true;
      const auto find = [&](std::string_view name) {
        is_known = is_known && (name == "profile_dir" || !environment[name].empty());
        return std::optional(name == "profile_dir" ? here : environment[name]);
      };
      std::string folder = substitute(place.text(), {find, nullptr}, place.where());
      if (!starts_with(folder, "/")) folder = join_path(here, folder);
      if (is_known && is_folder(folder)) return use(folder, "");
      tried.push_back(is_known ? folder : place.text());
    }
    const std::string variables = join(places["variable"].texts(), " or ");
    throw Failure(kCause, places.key_location(),
                  "no toolkit was found" + (tried.empty() ? "" : " at " + join(tried, " or ")),
                  variables.empty() ? "install it there" : "set " + variables + " to its folder");
  }

  std::string toolkit_;
  std::string summary_;
};

}  // namespace

std::vector<std::uint64_t> variant_keys(const Value& list) {
  if (list.items().size() > kMaxVariants)
    list.fail("'tiling_keys' is past the limit of " + std::to_string(kMaxVariants) + " keys");
  if (list.items().empty()) return {0};
  std::vector<std::uint64_t> keys;
  std::set<std::uint64_t> distinct;
  for (const Value& item : list.items()) {
    keys.push_back((item.type() == Value::Type::map ? item.at("key") : item).number());
    if (!distinct.insert(keys.back()).second)
      item.fail("duplicate tiling key " + std::to_string(keys.back()));
  }
  return keys;
}

std::vector<ToolchainPlugin::Setting> yaml_settings(const std::vector<const Value*>& configuration) {
  std::vector<ToolchainPlugin::Setting> settings = {{"tiling_keys", variant_keys}};
  for (const auto& [name, choices] : own_conditions_of(configuration)) {
    if (is_core_kernel_key(name)) {
      const Value& conditions = last_setting(configuration, "conditions");
      conditions.fail("'" + name + "' is a key of every kernel; give the condition another name");
    }
    settings.push_back({name, [choices = choices](const Value& given) {
                          for (const Value& item : given.items())
                            choices.empty() ? void(item.text()) : void(item.choice(choices));
                        }});
  }
  return settings;
}

std::unique_ptr<Toolchain> open_yaml_toolchain(const std::vector<const Value*>& configuration,
                                               const Environment& environment) {
  return std::make_unique<YamlToolchain>(configuration, environment);
}

std::vector<PluginInfo> list_plugins_and_toolchains(const Environment& environment) {
  std::vector<PluginInfo> infos = list_plugins(environment);
  SocCatalog catalog(environment);
  const Value no_settings = Value::empty(Value::Type::map);
  for (const std::string& name : catalog.toolchain_names()) {
    PluginInfo info{name, catalog.toolchain_file(name), {"YAML toolchain"}};
    try {
      const std::vector<const Value*> configuration = catalog.toolchain_layers(name);
      if (!last_setting(configuration, "steps")) continue;
      yaml_settings(configuration);
      check_toolkit_keys(last_setting(configuration, "toolkit"));
      check_step_variables(catalog, ToolchainProfile(catalog, {"", {&no_settings}}, name));
    } catch (const Error& error) {
      info.interfaces.clear();
      info.fault = error.what();
    }
    infos.push_back(std::move(info));
  }
  return infos;
}

}  // namespace kiln
