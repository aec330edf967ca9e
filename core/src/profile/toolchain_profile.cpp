#include "profile/toolchain_profile.h"

#include <algorithm>

#include "support/stage.h"
#include "support/text.h"
#include "support/yaml.h"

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

Roots roots_of(const Unit& unit) {
  Roots roots;
  for (const Root root : {Root::project, Root::toolkit}) roots.bind(root, unit.absolute({root, ""}));
  return roots;
}

}  // namespace

ToolchainProfile::ToolchainProfile(SocCatalog& catalog, const Soc& soc, const std::string& toolchain)
    : soc_(soc.name) {
  const std::vector<const Value*> configuration = catalog.toolchain_layers(toolchain);
  for (const Value* layer : configuration) {
    for (const Value& condition : (*layer)["conditions"].fields()) {
      std::vector<std::string_view>& values = conditions_[lower(condition.key())];
      for (const Value& value : condition.items()) values.emplace_back(value.text());
    }
    for (const Value& name : (*layer)["parallel_jobs_variables"].items())
      parallel_jobs_variables_.push_back(name.text());
  }
  for (const Value* layer : configuration) add_layer(*layer, true);

  // A layer's top-level settings are for the toolchain that was the default where they were written.
  std::string default_toolchain = soc.inherited("toolchain") ? soc.inherited("toolchain").text() : "";
  for (const Value* layer : soc.layers) {
    if ((*layer)["toolchain"]) default_toolchain = (*layer)["toolchain"].text();
    if (same_key(default_toolchain, toolchain)) {
      add_layer(*layer, configuration.empty());
    } else if ((*layer)["values"]) {
      values_ = merged(std::move(values_), (*layer)["values"]);
    }
    add_layer((*layer)["toolchains"][toolchain], configuration.empty());
  }
  for (const Rule& rule : rules_) attempts_of(*rule.attempts);
  for (const auto& [name, list] : fallback_lists_) attempts_of(*list);
}

void ToolchainProfile::add_layer(const Value& layer, bool may_declare_lists) {
  if (!layer["values"].fields().empty()) values_ = merged(std::move(values_), layer["values"]);
  if (!may_declare_lists) layer["flags"].expect_keys(keys_of(lists_));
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

EditContext ToolchainProfile::context_for(const Unit& unit, const Facts& facts, const Roots& roots) const {
  const auto find = [this, &facts, &roots](std::string_view name) -> std::optional<std::string> {
    if (const auto known = facts.variables.find(name); known != facts.variables.end()) return known->second;
    if (name == "soc") return soc_;
    if (name == "toolkit" && !roots[Root::toolkit].empty()) return roots[Root::toolkit];
    if (values_[name].type() == Value::Type::scalar) return values_[name].text();
    return std::nullopt;
  };
  const auto names = [this, &facts] {
    std::vector<std::string_view> all = keys_of(facts.variables);
    all.insert(all.end(), {"soc", "toolkit"});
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
  const Facts no_facts;
  const EditContext context = context_for(unit, no_facts, roots);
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
