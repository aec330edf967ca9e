#include "project/kernel_keys.h"

#include <algorithm>

#include "project/typing_mistakes.h"
#include "project/user_options.h"
#include "support/file.h"
#include "support/text.h"
#include "support/variables.h"
#include "support/yaml.h"

namespace kiln {
namespace {

void check_name(const Value& name) {
  constexpr std::size_t kLongest = 128;
  const std::string& text = name.text();
  if (!is_identifier(text) || text.size() > kLongest) {
    name.fail("'" + text.substr(0, kLongest) + "' cannot be a " + name.key() +
              ", which names files and symbols: use up to " + std::to_string(kLongest) +
              " letters, digits and '_', with no digit first");
  }
}

Variables project_variables(const std::string& soc, const Roots& roots, const Environment& environment) {
  const auto find = [soc, roots, &environment](std::string_view name) -> std::optional<std::string> {
    if (name == "soc") return lower(soc);
    if (name == "project") return roots[Root::project];
    if (name == "toolkit")
      return roots[Root::toolkit].empty() ? std::nullopt : std::optional(roots[Root::toolkit]);
    const auto found = environment.variables.find(name);
    return found == environment.variables.end() ? std::nullopt : std::optional(found->second);
  };
  const auto names = [has_toolkit = !roots[Root::toolkit].empty()] {
    return has_toolkit ? std::vector<std::string_view>{"toolkit", "project", "soc"}
                       : std::vector<std::string_view>{"project", "soc"};
  };
  return {find, names};
}

/// A step takes the place of its namesake. One that only removes must reach the profile's steps too.
Value overlay_steps(const Value& base, const Value& over) {
  std::vector<Value> steps(base.items().begin(), base.items().end());
  const auto runs = [](const Value& step) { return step["plugin"] || !step["run"].items().empty(); };
  for (const Value& step : over.items()) {
    const auto namesake = std::find_if(steps.rbegin(), steps.rend(), [&](const Value& old) {
      return step["name"] && old["name"] && same_key(old["name"].text(), step["name"].text());
    });
    if (namesake == steps.rend() || !runs(step) || !runs(*namesake)) {
      steps.push_back(step);
    } else {
      *namesake = step;
    }
  }
  return Value::list(std::move(steps));
}

}  // namespace

const std::vector<std::string_view>& core_kernel_keys() {
  static const std::vector<std::string_view> keys = {
      "name",         "source",  "entry",     "toolchain", "socs",    "per_soc",       "defines",
      "include_dirs", "options", "sanitizer", "retry",     "timeout", "prefix_header", "after_link"};
  return keys;
}

bool is_core_kernel_key(std::string_view key) {
  const std::vector<std::string_view>& keys = core_kernel_keys();
  return std::any_of(keys.begin(), keys.end(), [&](std::string_view known) { return same_key(known, key); });
}

RetryPolicy::Mode retry_mode_of(const Value& kernel) {
  return static_cast<RetryPolicy::Mode>(kernel["retry"] ? kernel["retry"].choice({"auto", "never", "always"})
                                                        : 0);
}

std::chrono::seconds time_limit_of(const Value& kernel) {
  constexpr std::uint64_t kLongest = 7 * 24 * 3600;
  const Value& timeout = kernel["timeout"];
  if (!timeout) return std::chrono::minutes(30);
  if (timeout.number() == 0 || timeout.number() > kLongest)
    timeout.fail("'timeout' is a number of seconds from 1 to " + std::to_string(kLongest));
  return std::chrono::seconds(timeout.number());
}

void check_core_keys(const Value& keys) {
  for (const char* key : {"name", "entry"}) {
    if (keys[key]) check_name(keys[key]);
  }
  for (const char* key : {"source", "toolchain", "prefix_header"}) {
    if (keys[key] && keys[key].text().empty()) keys[key].fail("'" + keys[key].key() + "' is empty");
  }
  for (const char* key : {"socs", "include_dirs", "options"}) {
    for (const Value& item : keys[key].items()) {
      if (item.text().empty()) item.fail("an item of '" + keys[key].key() + "' is empty");
    }
  }
  check_defines(keys["defines"]);
  if (keys["sanitizer"]) keys["sanitizer"].boolean();
  retry_mode_of(keys);
  time_limit_of(keys);
}

Value overlay_kernel(const Value& base, const Value& over) {
  if (!base) return over;
  Value result = Value::empty(Value::Type::map, over.where());
  for (const Value& field : base.fields()) {
    if (!over[field.key()]) result.set(field.key(), field);
  }
  for (const Value& field : over.fields()) {
    const Value& old = base[field.key()];
    Value value = field;
    if (same_key(field.key(), "options") || same_key(field.key(), "include_dirs")) {
      value = Value::list({old.items().begin(), old.items().end()});
      for (const Value& item : field.items()) value.push_back(item);
    } else if (same_key(field.key(), "defines")) {
      value = merged(define_map(old), define_map(field));
    } else if (same_key(field.key(), "after_link")) {
      value = overlay_steps(old, field);
    }
    if (field) result.set(field.key(), std::move(value), field.key_location());
  }
  return result;
}

Path locate_path(const Value& path, const std::string& soc, const Roots& roots,
                 const Environment& environment) {
  return roots.locate(substitute(path.text(), project_variables(soc, roots, environment), path.where()));
}

Unit make_unit(const Value& kernel, const std::string& soc, const Roots& roots,
               const Environment& environment, std::set<std::string>& warnings) {
  const Variables variables = project_variables(soc, roots, environment);
  Unit unit;
  unit.name = kernel.at("name").text();
  unit.where = kernel.where();
  unit.locate = [soc, roots, &environment](const Value& path) {
    return locate_path(path, soc, roots, environment);
  };
  unit.absolute = [roots](const Path& path) { return roots.absolute(path); };

  const Value& source = kernel.at("source");
  unit.source = unit.locate(source);
  if (!is_file(roots.absolute(unit.source))) {
    source.fail("there is no file " + roots.absolute(unit.source) +
                (contains(source.text(), "\\") ? "; separate folders with '/'" : ""));
  }
  unit.entry = kernel["entry"] ? kernel["entry"].text() : std::string(stem_of(unit.source.name));
  if (!is_identifier(unit.entry))
    source.fail("'" + unit.entry + "' cannot be the name of a function; give the kernel an 'entry'");
  unit.options = user_options(kernel, unit, variables, roots);
  check_for_typing_mistakes(kernel, unit.options, roots, warnings);
  unit.sanitizer = kernel["sanitizer"] && kernel["sanitizer"].boolean();
  if (const Value& header = kernel["prefix_header"])
    unit.prefix_header = same_key(header.text(), Prefix::kNone) ? Prefix::kNone : header.text();
  unit.settings = Value::empty(Value::Type::map, kernel.where());
  for (const Value& field : kernel.fields()) {
    if (!is_core_kernel_key(field.key())) unit.settings.set(field.key(), field);
  }
  return unit;
}

}  // namespace kiln
