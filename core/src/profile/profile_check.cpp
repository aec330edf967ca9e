#include "profile/profile_check.h"

#include <algorithm>

#include "support/text.h"

namespace kiln {
namespace {

using Names = std::vector<std::string_view>;

bool lists_name(const Names& names, std::string_view name) {
  return std::any_of(names.begin(), names.end(), [&](std::string_view one) { return same_key(one, name); });
}

/// A suggestion, but never a list of all that there is.
std::string nearest_of(std::string_view word, const Names& names) {
  const std::string text = suggest(word, names);
  return starts_with(text, "; did") ? text : "";
}

template <typename Visit>
void visit_all(const Value& value, const Visit& visit) {
  visit(value);
  if (value.type() == Value::Type::scalar) return;
  for (const Value& child : value.type() == Value::Type::map ? value.fields() : value.items())
    visit_all(child, visit);
}

/// The key of `values` that a variable stands for.
std::string_view value_behind(std::string_view variable) {
  if (starts_with(variable, kValuesPrefix)) variable.remove_prefix(kValuesPrefix.size());
  return variable.substr(0, variable.find('.'));
}

/// The document itself, and its entries of `toolchains`.
std::vector<const Value*> settings_in(const Value& document) {
  std::vector<const Value*> all = {&document};
  for (const Value& settings : document["toolchains"].fields()) all.push_back(&settings);
  return all;
}

void add_values_set(const Value& document, Names& names) {
  for (const Value* settings : settings_in(document)) {
    const Value& values = (*settings)["values"];
    if (values.type() != Value::Type::map) continue;
    for (const Value& value : values.fields()) names.emplace_back(value.key());
  }
}

void add_values_used(const Value& document, Names& names) {
  visit_all(document, [&](const Value& value) {
    const bool is_text = value.type() == Value::Type::scalar;
    for (const std::string_view text :
         {std::string_view(value.key()), is_text ? value.text() : std::string_view()}) {
      for (std::size_t at = 0; (at = text.find("${", at)) != npos;) {
        at += 2;
        const std::string_view variable = text.substr(at, text.find('}', at) - at);
        names.insert(names.end(), {variable, value_behind(variable)});
      }
    }
  });
}

/// What a document shows to be read: kiln's own values and a toolchain's are, and those that it uses or
/// lists.
void add_values_read(const Value& document, bool sets_known_values, Names& names) {
  if (sets_known_values) add_values_set(document, names);
  add_values_used(document, names);
  for (const Value& condition : document["conditions"].fields()) names.emplace_back(condition.key());
  for (const Value* settings : settings_in(document)) {
    for (const Value& name : (*settings)["known_values"].items()) names.emplace_back(name.text());
  }
}

/// A profile may set a value for another toolchain, or for those that extend it.
Names values_read_anywhere(SocCatalog& catalog) {
  Names names;
  for (const Value* profile : catalog.shipped_profiles()) add_values_read(*profile, true, names);
  for (const Value* profile : catalog.users_profiles()) add_values_read(*profile, false, names);
  for (const std::string& toolchain : catalog.toolchain_names()) {
    try {
      for (const Value* layer : catalog.toolchain_layers(toolchain)) {
        // What only a shipped toolchain lists means nothing to the others.
        catalog.is_shipped(*layer) ? add_values_set(*layer, names)
                                   : add_values_read(*layer, !(*layer)["steps"], names);
      }
    } catch (const Error&) {
      // A broken toolchain is reported when a build needs it.
    }
  }
  return names;
}

std::string soc_meant_by(const Value& name, SocCatalog& catalog, bool with_users) {
  std::vector<const Value*> profiles = catalog.shipped_profiles();
  for (const Value* profile : catalog.users_profiles()) {
    if (with_users || (*profile)["extends"] || (*profile)["toolchain"]) profiles.push_back(profile);
  }
  Names names;
  for (const Value* profile : profiles) {
    const std::string& own = profile->at("name").text();
    for (const char* key : {"parts", "aliases"}) {
      for (const Value& spelling : (*profile)[key].items()) {
        if (same_key(spelling.text(), name.text())) return "; did you mean its family, '" + own + "'?";
      }
    }
    if (own.size() > name.text().size() && ends_with(lower(own), lower(name.text())))
      return "; did you mean '" + own + "'?";
    names.emplace_back(own);
  }
  return nearest_of(name.text(), names);
}

void check_overlay(const Value& profile, SocCatalog& catalog, std::set<std::string>& warnings) {
  const Value& name = profile.at("name");
  const auto stands_alone = [&](const Value* other) {
    return catalog.is_shipped(*other) || (*other)["toolchain"] ||
           ((*other)["extends"] && !same_key((*other)["extends"].text(), name.text()));
  };
  if (stands_alone(&profile)) return;
  const std::vector<const Value*> namesakes = catalog.documents_named(name.text());
  if (std::any_of(namesakes.begin(), namesakes.end(), stands_alone)) return;
  for (const Value* other : catalog.users_profiles()) {
    const Value& base = (*other)["extends"];
    if (other != &profile && base && same_key(base.text(), name.text())) return;
  }
  const std::string meant = soc_meant_by(name, catalog, false);
  if (meant.empty() && profile["abstract"] && profile["abstract"].boolean()) return;
  warnings.insert(name.where().str() + ": no other profile is named '" + name.text() +
                  "', so this one changes none" +
                  (meant.empty() ? "; a new chip needs 'extends' or 'toolchain'" : meant));
}

void check_toolchain_name(const std::string& name, const Location& where, const ToolchainNames& names,
                          std::set<std::string>& warnings) {
  if (names.has(name)) return;
  const std::vector<std::string> known = names.all();
  const Names toolchains(known.begin(), known.end());
  if (lists_name(toolchains, name)) return;
  warnings.insert(where.str() + ": there is no toolchain '" + name + "', so this has no effect" +
                  nearest_of(name, toolchains));
}

void check_condition_names(const Value& conditions, SocCatalog& catalog, const ToolchainNames& toolchains,
                           std::set<std::string>& warnings) {
  for (const Value& condition : conditions.fields()) {
    for (const Value& name : condition.items()) {
      if (name.type() != Value::Type::scalar) continue;
      if (same_key(condition.key(), "toolchain"))
        check_toolchain_name(name.text(), name.where(), toolchains, warnings);
      if (!same_key(condition.key(), "soc") || !catalog.documents_named(name.text()).empty()) continue;
      const std::vector<Soc> socs = catalog.all();
      if (std::any_of(socs.begin(), socs.end(),
                      [&](const Soc& soc) { return same_key(soc.name, name.text()); }))
        continue;
      warnings.insert(name.where().str() + ": no profile is named '" + name.text() +
                      "', so this condition never holds" + soc_meant_by(name, catalog, true));
    }
  }
}

}  // namespace

std::set<std::string> find_stray_names(SocCatalog& catalog, const std::vector<const Value*>& others,
                                       const ToolchainNames& toolchains) {
  std::set<std::string> warnings;
  const auto check_conditions_in = [&](const Value& value) {
    if (value.type() == Value::Type::map &&
        (same_key(value.key(), "when") || same_key(value.key(), "unless")))
      check_condition_names(value, catalog, toolchains, warnings);
  };
  for (const Value* document : others) visit_all(*document, check_conditions_in);
  for (const Value* profile : catalog.users_profiles()) {
    try {
      check_overlay(*profile, catalog, warnings);
      for (const Value& settings : (*profile)["toolchains"].fields())
        check_toolchain_name(settings.key(), settings.key_location(), toolchains, warnings);
      visit_all(*profile, check_conditions_in);
    } catch (const Error&) {
      // A malformed profile is reported when a build needs it.
    }
  }
  return warnings;
}

std::set<std::string> find_unread_values(SocCatalog& catalog, const Soc& soc, const ToolchainProfile& profile,
                                         const Value& project) {
  std::vector<const Value*> own;
  for (const Value* layer : soc.layers) {
    if (catalog.is_shipped(*layer)) continue;
    for (const Value* settings : {layer, &(*layer)["toolchains"][profile.toolchain()]}) {
      for (const Value& value : (*settings)["values"].fields()) own.push_back(&value);
    }
  }
  const std::vector<const Value*> configuration = catalog.toolchain_layers(profile.toolchain());
  // Steps in YAML show all that they read, which a plugin does not.
  const auto may_be_mistaken = [&](const Value& layer) {
    return layer["steps"] && !catalog.is_shipped(layer);
  };
  for (const Value* layer : configuration) {
    if (!may_be_mistaken(*layer)) continue;
    for (const Value& value : (*layer)["values"].fields()) own.push_back(&value);
  }
  if (own.empty()) return {};

  Names read = {"runtime", "packages", "compile_options", "operator_compiler", "jit_presets"};
  for (const Value* layer : configuration) add_values_read(*layer, !may_be_mistaken(*layer), read);
  for (const Value* layer : soc.layers) add_values_read(*layer, catalog.is_shipped(*layer), read);
  add_values_used(project, read);
  // A plugin that does not list what it reads may read anything.
  const bool is_complete =
      !profile.steps().empty() || (!configuration.empty() && (*configuration.back())["known_values"]);

  std::set<std::string> warnings;
  std::optional<Names> read_elsewhere;
  for (const Value* value : own) {
    const std::string& key = value->key();
    if (lists_name(read, key)) continue;
    if (!read_elsewhere) read_elsewhere = values_read_anywhere(catalog);
    if (lists_name(*read_elsewhere, key)) continue;
    const auto meant =
        std::find_if(read.begin(), read.end(), [&](std::string_view name) { return is_slip_for(key, name); });
    const std::string place = value->key_location().str();
    if (meant != read.end()) {
      const std::string message = "unknown value '" + key + "'; did you mean '" + std::string(*meant) +
                                  "'? If not, list it under 'known_values'";
      if (is_complete) throw Error(ErrorKind::configuration, value->key_location(), message);
      warnings.insert(place + ": " + message);
    } else if (is_complete) {
      const auto longer = std::find_if(read.begin(), read.end(),
                                       [&](std::string_view name) { return ends_with(name, "_" + key); });
      const std::string near =
          longer != read.end() ? "; did you mean '" + std::string(*longer) + "'?" : nearest_of(key, read);
      warnings.insert(place + ": nothing reads the value '" + key + "'" +
                      (near.empty() ? "; remove it, or list it under 'known_values'" : near));
    } else {
      read.emplace_back(key);
    }
  }
  return warnings;
}

void check_retry_rules(const ToolchainProfile& profile, const std::string& toolkit,
                       std::set<std::string>& warnings) {
  Unit unit;
  unit.absolute = [&](const Path& path) { return path.root == Root::toolkit ? toolkit : "/"; };
  for (const auto& [name, choices] : profile.own_conditions())
    unit.settings.set(name, std::string(choices.empty() ? "any" : choices.front()));
  try {
    profile.retry_policy(unit, RetryPolicy::Mode::by_rule);
  } catch (const Error& error) {
    std::string text = error.what();
    replace_all(text, ": error: ", ": this retry cannot be made, as ");
    warnings.insert(std::move(text));
  }
}

void check_step_variables(SocCatalog& catalog, const ToolchainProfile& profile) {
  for (const std::vector<StepTemplate>* steps : {&profile.steps(), &profile.after_link()}) {
    for (const StepTemplate& step : *steps) {
      const std::vector<std::string> given = profile.variables_of(step);
      Names names(given.begin(), given.end());
      for (const auto& [variable, where] : step.variables) {
        const bool is_list = starts_with(variable, kFlagsPrefix);
        if (std::find(names.begin(), names.end(), variable) != names.end() ||
            (is_list ? profile.has_list(variable.substr(kFlagsPrefix.size()))
                     : static_cast<bool>(profile.value_named(variable))))
          continue;
        Names values;
        for (const Value* other : catalog.users_profiles()) add_values_set(*other, values);
        for (const Value* other : catalog.shipped_profiles()) add_values_set(*other, values);
        if (!is_list && (lists_name(values, variable) || lists_name(values, value_behind(variable))))
          continue;
        throw Error(ErrorKind::configuration, where,
                    "the variable '" + variable + "' is not set" + suggest(variable, names));
      }
    }
  }
}

}  // namespace kiln
