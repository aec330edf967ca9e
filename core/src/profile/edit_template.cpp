#include "profile/edit_template.h"

#include <algorithm>
#include <utility>

#include "support/file.h"
#include "support/text.h"

namespace kiln {
namespace {

void check_against(const Value& conditions, const ConditionSchema& schema) {
  if (!conditions) return;
  std::vector<std::string_view> names = {"soc", "option"};
  for (const auto& [name, values] : schema) names.emplace_back(name);
  conditions.expect_keys(names);
  for (const Value& condition : conditions.fields()) {
    const auto declared = schema.find(lower(condition.key()));
    for (const Value& value : condition.items()) {
      value.text();
      if (declared != schema.end() && !declared->second.empty()) value.choice(declared->second);
    }
  }
}

bool holds(const Value& condition, const EditContext& context) {
  const std::string name = lower(condition.key());
  const auto [first, last] = context.facts.conditions.equal_range(name);
  for (const Value& value : condition.items()) {
    const std::string& wanted = value.text();
    const auto is_given = [&](const Flag& flag) { return flag_matches(wanted, flag.text); };
    if (name == "soc" && same_key(wanted, context.soc)) return true;
    if (name == "option" && std::any_of(context.options.begin(), context.options.end(), is_given))
      return true;
    const auto is_wanted = [&](const auto& fact) {
      // A tiling key may be written in hexadecimal, or with a suffix.
      const std::optional<std::uint64_t> key = name == "key" ? parse_number(fact.second) : std::nullopt;
      return key ? *key == value.number() : same_key(wanted, fact.second);
    };
    if (std::any_of(first, last, is_wanted)) return true;
  }
  return false;
}

/// Split first, so that a variable's value stays one word whatever it holds.
Args words_of(const Value& flags, const EditContext& context) {
  Args words;
  for (const Value& flag : flags.items()) {
    const auto find = [&](std::string_view name) {
      const std::optional<std::string> value = context.variables.find(name);
      return !value && name == "profile_dir" ? profile_dir_at(flag.where()) : value;
    };
    for (const std::string_view word : split(flag.text(), " ")) {
      check_not_cut_at_comma(
          words.emplace_back(substitute(word, {find, context.variables.names}, flag.where()), flag.where()));
    }
  }
  return words;
}

Args typed_words_of(const Value& flags, const EditContext& context) {
  return type_paths(words_of(flags, context),
                    [&](std::string_view name) { return context.roots.locate(name); });
}

std::vector<std::string> patterns_of(const Value& flags, const EditContext& context) {
  std::vector<std::string> patterns;
  for (Flag& flag : flags_of(words_of(flags, context), context.roots))
    patterns.push_back(std::move(flag.text));
  return patterns;
}

}  // namespace

void check_conditions(const Value& owner, const ConditionSchema& schema) {
  check_against(owner["when"], schema);
  check_against(owner["unless"], schema);
}

bool conditions_hold(const Value& owner, const EditContext& context) {
  const auto is_met = [&](const Value& condition) { return holds(condition, context); };
  const Value::Range when = owner["when"].fields();
  const Value::Range unless = owner["unless"].fields();
  return std::all_of(when.begin(), when.end(), is_met) && std::none_of(unless.begin(), unless.end(), is_met);
}

std::string profile_dir_at(const Location& where) {
  return where.file ? real_path(std::string(parent_of(absolute_path(*where.file)))) : "";
}

EditTemplate::EditTemplate(std::shared_ptr<const Value> source, const ConditionSchema& schema)
    : edit_(std::move(source)) {
  const Value& edit = *edit_;
  edit.expect_keys({"add", "set", "drop", "replace", "when", "unless", "requires"});
  for (const char* key : {"add", "set", "drop", "requires"}) edit[key].texts();
  for (const Value& replacement : edit["replace"].fields()) replacement.texts();
  check_conditions(edit, schema);
}

std::optional<Edit> EditTemplate::instantiate(const EditContext& context) const {
  const Value& source = *edit_;
  if (!conditions_hold(source, context)) return std::nullopt;

  Edit edit{patterns_of(source["requires"], context),
            patterns_of(source["drop"], context),
            {},
            typed_words_of(source["set"], context),
            typed_words_of(source["add"], context)};
  for (const Value& replacement : source["replace"].fields()) {
    for (std::string& old : patterns_of(Value(replacement.key(), replacement.key_location()), context)) {
      edit.replace.emplace_back(std::move(old), typed_words_of(replacement, context));
    }
  }
  return edit;
}

std::vector<EditTemplate> read_edits(const Value& list, const ConditionSchema& schema) {
  std::vector<EditTemplate> edits;
  Value bare;
  const auto flush = [&] {
    if (bare)
      edits.emplace_back(std::make_shared<Value>(Value::map({{"add", std::exchange(bare, {})}})), schema);
  };
  for (const Value& item : list.items()) {
    if (item.type() != Value::Type::map) {
      for (const Value& flag : item.items()) bare.push_back(flag);
      continue;
    }
    flush();
    edits.emplace_back(std::shared_ptr<const Value>(std::shared_ptr<void>(), &item), schema);
  }
  flush();
  return edits;
}

}  // namespace kiln
