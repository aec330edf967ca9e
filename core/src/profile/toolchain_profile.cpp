#include "profile/toolchain_profile.h"

#include <algorithm>

#include "sdk/made_once.h"
#include "support/stage.h"
#include "support/text.h"

namespace kiln {
namespace {

template <typename Map>
std::vector<std::string_view> keys_of(const Map& map) {
  std::vector<std::string_view> keys;
  keys.reserve(map.size());
  for (const auto& entry : map) keys.emplace_back(entry.first);
  return keys;
}

/// The enumerator from `first` to `last` that `value` names.
template <typename Enum>
Enum choose(const Value& value, Enum first, Enum last) {
  std::vector<std::string_view> names;
  for (int i = static_cast<int>(first); i <= static_cast<int>(last); ++i)
    names.push_back(to_string(static_cast<Enum>(i)));
  return static_cast<Enum>(static_cast<int>(first) + static_cast<int>(value.choice(names)));
}

ConditionSchema conditions_of(const std::vector<const Value*>& configuration) {
  ConditionSchema conditions;
  for (const Value* layer : configuration) {
    for (const Value& condition : (*layer)["conditions"].fields()) {
      std::vector<std::string_view>& values = conditions[lower(condition.key())];
      for (const Value& value : condition.items()) values.emplace_back(value.text());
    }
  }
  return conditions;
}

/// What kiln itself can tell a step, whatever the toolchain.
ConditionSchema given_conditions() {
  return {{"sanitizer", {"true", "false"}}, {"jit", {"true", "false"}}, {"toolchain", {}}, {"key", {}}};
}

/// `over` on top of `base`. Keys match as they do when they are read, and ${profile_dir} is filled in while
/// the file is still known.
Value with_values(Value base, const Value& over) {
  if (over.type() == Value::Type::map) {
    if (base.type() != Value::Type::map) base = Value::empty(Value::Type::map, over.where());
    const std::size_t inherited = base.fields().size();
    for (const Value& field : over.fields()) {
      const Value* first = base.fields().begin();
      const Value* last = first + inherited;
      const Value* old =
          std::find_if(first, last, [&](const Value& one) { return one.key() == field.key(); });
      if (old == last)
        old = std::find_if(first, last, [&](const Value& one) { return same_key(one.key(), field.key()); });
      std::string key = old == last ? field.key() : old->key();
      base.set(std::move(key), with_values(old == last ? Value() : *old, field), field.key_location());
    }
    return base;
  }
  if (over.type() == Value::Type::list) {
    Value list = Value::empty(Value::Type::list, over.where());
    for (const Value& item : over.items()) list.push_back(with_values({}, item));
    return list;
  }
  constexpr std::string_view kVariable = "${profile_dir}";
  if (!over || !contains(over.text(), kVariable)) return over;
  std::string text = over.text();
  replace_all(text, kVariable, profile_dir_at(over.where()));
  return {std::move(text), over.where()};
}

bool names_a_stage(std::string_view name) {
  const auto stages = {Stage::generate, Stage::compile, Stage::merge, Stage::link, Stage::describe};
  return std::any_of(stages.begin(), stages.end(), [&](Stage stage) { return to_string(stage) == name; });
}

}  // namespace

ConditionSchema own_conditions_of(const std::vector<const Value*>& configuration) {
  if (!last_setting(configuration, "steps")) return {};
  ConditionSchema own = conditions_of(configuration);
  for (const auto& [name, values] : given_conditions()) own.erase(name);
  for (const char* name : {"soc", "option"}) own.erase(name);
  return own;
}

std::string with_toolkit(std::string text, const Roots& roots) {
  if (!roots[Root::toolkit].empty()) replace_all(text, "${toolkit}", roots[Root::toolkit]);
  return text;
}

bool is_sanitizer_switch(const Arg& option) {
  return option.text == "-sanitizer";
}

bool wants_sanitizer(const Unit& unit) {
  return unit.sanitizer || std::any_of(unit.options.begin(), unit.options.end(), is_sanitizer_switch);
}

Roots roots_of(const Unit& unit) {
  Roots roots;
  for (const Root root : {Root::project, Root::toolkit}) roots.bind(root, unit.absolute({root, ""}));
  return roots;
}

ToolchainProfile::ToolchainProfile(SocCatalog& catalog, const Soc& soc, const std::string& toolchain)
    : soc_(soc.name), toolchain_(lower(toolchain)) {
  const std::vector<const Value*> configuration = catalog.toolchain_layers(toolchain);
  read_conditions(configuration);
  if (const Value& steps = last_setting(configuration, "steps")) {
    steps_ = read_steps(steps, step_conditions_);
  } else if (const Value& toolkit = last_setting(configuration, "toolkit")) {
    toolkit.fail("a plugin finds its own toolkit; 'toolkit' is for a toolchain that has 'steps'");
  }
  for (const Value* layer : configuration) {
    add_later_steps(*layer);
    for (const Value& name : (*layer)["parallel_jobs_variables"].items())
      parallel_jobs_variables_.push_back(name.text());
  }
  for (const Value* layer : soc.layers) {
    add_later_steps(*layer);
    add_later_steps((*layer)["toolchains"][toolchain]);
  }
  for (const Value* layer : configuration) add_layer(*layer, true);

  // A layer's top-level settings are for the toolchain that was the default where they were written.
  std::string default_toolchain = soc.inherited("toolchain") ? soc.inherited("toolchain").text() : "";
  for (const Value* layer : soc.layers) {
    if ((*layer)["toolchain"]) default_toolchain = (*layer)["toolchain"].text();
    if (same_key(default_toolchain, toolchain)) {
      add_layer(*layer, configuration.empty());
    } else if (!(*layer)["values"].fields().empty()) {
      values_ = with_values(std::move(values_), (*layer)["values"]);
    }
    add_layer((*layer)["toolchains"][toolchain], configuration.empty());
  }
  for (const Rule& rule : rules_) attempts_of(*rule.attempts);
  for (const auto& [name, list] : fallback_lists_) attempts_of(*list);
}

void ToolchainProfile::read_conditions(const std::vector<const Value*>& configuration) {
  own_conditions_ = own_conditions_of(configuration);
  step_conditions_ = given_conditions();
  step_conditions_.insert(own_conditions_.begin(), own_conditions_.end());
  conditions_ = last_setting(configuration, "steps") ? step_conditions_ : conditions_of(configuration);
}

void ToolchainProfile::add_later_steps(const Value& layer) {
  check_after_link(layer["after_link"]);
  add_after_link(after_link_, layer["after_link"], step_conditions_, false, warnings_);
}

bool ToolchainProfile::is_list_of_a_step(std::string_view name) const {
  const auto uses_it = [variable = std::string(kFlagsPrefix) + lower(name)](const StepTemplate& step) {
    return std::any_of(step.variables.begin(), step.variables.end(),
                       [&](const auto& used) { return lower(used.first) == variable; });
  };
  return std::any_of(steps_.begin(), steps_.end(), uses_it) ||
         std::any_of(after_link_.begin(), after_link_.end(), uses_it);
}

void ToolchainProfile::warn_of_unused_lists(const Value& layer) {
  if (steps_.empty()) return;
  for (const Value& list : layer["flags"].fields()) {
    if (list.items().empty() || is_list_of_a_step(list.key())) continue;
    warnings_.insert(list.key_location().str() + ": no step takes these flags; add \"${flags." + list.key() +
                     "}\" to one");
  }
}

bool ToolchainProfile::tests_condition(std::string_view name) const {
  std::vector<const Value*> owners;
  for (const std::vector<StepTemplate>* steps : {&steps_, &after_link_}) {
    for (const StepTemplate& step : *steps) owners.push_back(&step.source);
  }
  for (const auto& [list, edits] : lists_) {
    for (const EditTemplate& edit : edits) owners.push_back(&edit.source());
  }
  return std::any_of(owners.begin(), owners.end(),
                     [&](const Value* owner) { return (*owner)["when"][name] || (*owner)["unless"][name]; });
}

bool ToolchainProfile::has_list(std::string_view name) const {
  return lists_.count(lower(name)) != 0 || (!steps_.empty() && names_a_stage(lower(name)));
}

const Value& ToolchainProfile::value_named(std::string_view variable) const {
  if (values_[variable]) return values_[variable];
  if (starts_with(variable, kValuesPrefix)) variable.remove_prefix(kValuesPrefix.size());
  static MadeOnce<Value> absent;
  const Value* value = &values_;
  for (const std::string_view key : split(variable, "."))
    value = value->type() == Value::Type::map ? &(*value)[key] : &absent.get();
  return value == &values_ ? absent.get() : *value;
}

std::vector<std::string> ToolchainProfile::variables_of(const StepTemplate& step) const {
  const std::vector<std::string_view> given = step.given_variables();
  std::vector<std::string> names(given.begin(), given.end());
  for (const auto& [name, edits] : lists_) names.push_back(std::string(kFlagsPrefix) + name);
  for (const auto& [name, values] : own_conditions_) names.push_back(name);
  for (const Value& value : values_.fields()) names.push_back(value.key());
  return names;
}

void ToolchainProfile::add_layer(const Value& layer, bool may_declare_lists) {
  if (!layer["values"].fields().empty()) values_ = with_values(std::move(values_), layer["values"]);
  layer["known_values"].texts();
  if (!may_declare_lists) {
    std::vector<std::string_view> names = keys_of(lists_);
    for (const Value& list : layer["flags"].fields()) {
      if (is_list_of_a_step(list.key())) names.emplace_back(list.key());
    }
    layer["flags"].expect_keys(names);
  }
  warn_of_unused_lists(layer);
  for (const Value& list : layer["flags"].fields()) {
    std::vector<EditTemplate>& edits = lists_[lower(list.key())];
    for (EditTemplate& edit : read_edits(list, conditions_)) edits.push_back(std::move(edit));
  }
  add_rules(layer["retry"]);
  for (const Value& list : layer["ladders"].fields()) fallback_lists_[list.key()] = &list;
  for (const Value& text : layer["notable"].items()) notable_.push_back(text.text());
}

void ToolchainProfile::add_rules(const Value& rules) {
  std::ptrdiff_t added = 0;
  for (const Value& source : rules.items()) {
    source.expect_keys({"name", "match", "kind", "hint", "stages", "try"});
    Rule rule{{source.at("name").text(), source["match"].texts()}, &source["try"]};
    for (const Value& stage : source["stages"].items())
      rule.rule.stages.push_back(choose(stage, Stage::discover, Stage::describe));
    if (source["kind"]) rule.rule.kind = choose(source["kind"], ErrorKind::toolchain, ErrorKind::killed);
    if (source["hint"]) rule.rule.hint = source["hint"].text();
    const auto namesake = std::find_if(rules_.begin(), rules_.end(),
                                       [&](const Rule& old) { return old.rule.name == rule.rule.name; });
    if (namesake != rules_.end()) {
      *namesake = std::move(rule);
    } else {
      rules_.insert(rules_.begin() + added++, std::move(rule));
    }
  }
}

std::vector<EditTemplate> ToolchainProfile::attempts_of(const Value& attempts) const {
  if (attempts.type() != Value::Type::scalar || starts_with(attempts.text(), "-"))
    return read_edits(attempts, conditions_);
  const auto list = fallback_lists_.find(attempts.text());
  if (list == fallback_lists_.end())
    attempts.fail("no ladder is named '" + attempts.text() + "'" +
                  suggest(attempts.text(), keys_of(fallback_lists_)));
  return read_edits(*list->second, conditions_);
}

Facts ToolchainProfile::facts_of(const Unit& unit) const {
  Facts facts{{{"sanitizer", wants_sanitizer(unit) ? "true" : "false"}, {"toolchain", toolchain_}},
              {{"name", unit.name}, {"entry", unit.entry}}};
  for (const auto& [name, choices] : own_conditions_) {
    const Value& chosen = unit.settings[name] ? unit.settings[name] : values_[name];
    for (const Value& item : chosen.items()) {
      const std::string text(choices.empty() ? std::string_view(item.text()) : choices[item.choice(choices)]);
      facts.conditions.emplace(name, text);
      if (chosen.items().size() == 1) facts.variables.emplace(name, text);
    }
  }
  return facts;
}

EditContext ToolchainProfile::context_for(const Unit& unit, const Facts& facts, const Roots& roots) const {
  const auto find = [this, &facts, &roots](std::string_view name) -> std::optional<std::string> {
    if (const auto known = facts.variables.find(name); known != facts.variables.end()) return known->second;
    if (name == "soc") return soc_;
    if (name == "toolkit" && !roots[Root::toolkit].empty()) return roots[Root::toolkit];
    if (const Value& value = value_named(name); value.type() == Value::Type::scalar)
      return with_toolkit(value.text(), roots);
    return std::nullopt;
  };
  const auto names = [this, &facts] {
    std::vector<std::string_view> all = keys_of(facts.variables);
    all.insert(all.end(), {"soc", "toolkit", "profile_dir"});
    for (const Value& value : values_.fields()) {
      if (value.type() == Value::Type::scalar) all.emplace_back(value.key());
    }
    return all;
  };
  return {soc_, facts, flags_of(unit.options, roots), {find, names}, roots};
}

void ToolchainProfile::edit(std::string_view list, const Unit& unit, const Facts& facts, Args& args) const {
  const auto edits = lists_.find(list);
  if (edits == lists_.end()) return;
  const Roots roots = roots_of(unit);
  const EditContext context = context_for(unit, facts, roots);
  for (const EditTemplate& source : edits->second) {
    if (const std::optional<Edit> edit = source.instantiate(context)) edit->apply(args, roots);
  }
}

RetryPolicy ToolchainProfile::retry_policy(const Unit& unit, RetryPolicy::Mode mode) const {
  const Roots roots = roots_of(unit);
  Facts facts = facts_of(unit);
  // A plugin's flag lists do not have them either, and its profiles may have values of those names.
  if (steps_.empty()) facts.variables.clear();
  const EditContext context = context_for(unit, facts, roots);
  const auto instantiate = [&](const Value& attempts) {
    std::vector<Edit> edits;
    for (const EditTemplate& source : attempts_of(attempts)) {
      if (std::optional<Edit> edit = source.instantiate(context)) edits.push_back(std::move(*edit));
    }
    return edits;
  };
  RetryPolicy policy{mode};
  for (const Rule& rule : rules_) policy.rules.emplace_back(rule.rule).edits = instantiate(*rule.attempts);
  if (const auto list = fallback_lists_.find("default"); list != fallback_lists_.end())
    policy.fallbacks = instantiate(*list->second);
  return policy;
}

}  // namespace kiln
