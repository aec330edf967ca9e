#include "project/kernel_keys.h"

#include <algorithm>
#include <filesystem>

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

/// `defines` as a map. It may be written as a list of NAME=VALUE too.
Value define_map(const Value& defines) {
  Value map = Value::empty(Value::Type::map, defines.where());
  for (const Value& item : defines.items()) {
    if (item.type() == Value::Type::map) {
      for (const Value& field : item.fields()) map.set(field.key(), field);
      continue;
    }
    const std::size_t equals = item.text().find('=');
    map.set(item.text().substr(0, equals),
            equals == std::string::npos ? Value() : Value(item.text().substr(equals + 1), item.where()),
            item.where());
  }
  return map;
}

void check_define(const Value& define) {
  const std::string& name = define.key();
  const std::size_t parameters = ends_with(name, ")") ? name.find('(') : std::string::npos;
  if (!is_identifier(name.substr(0, parameters))) {
    const bool has_value = contains(name, "=") || contains(name, ":");
    throw Error(ErrorKind::configuration, define.key_location(),
                "'" + name + "' is not a macro name" + (has_value ? "; write 'NAME: VALUE'" : ""));
  }
  if (define && trim(define.text()).find_first_of("\r\n") != std::string::npos) {
    define.fail("the value of '" + name + "' has a line break, at which the compiler would cut it short");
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

}  // namespace

Args user_options(const Value& kernel, const Unit& unit, const Variables& variables, const Roots& roots) {
  Args options;
  for (const Value& folder : kernel["include_dirs"].items()) {
    // A project that is built for several SoCs may name a toolkit that this one does not have.
    if (roots[Root::toolkit].empty() && starts_with(folder.text(), "${toolkit}")) continue;
    options.push_back(Arg::include_folder(unit.locate(folder)));
    options.back().origin = folder.where();
  }
  const Value defines = define_map(kernel["defines"]);
  for (const Value& define : defines.fields()) {
    const std::string value =
        define ? "=" + define.text().substr(0, define.text().find_last_not_of("\r\n") + 1) : "";
    options.emplace_back("-D" + define.key() + value, define.key_location());
  }
  Args words;
  for (const Value& option : kernel["options"].items()) {
    std::string_view text = option.text();
    // "-mllvm -flag" is two words, however it was typed.
    if (const std::size_t space = text.find(' ');
        space != std::string_view::npos && takes_value(text.substr(0, space))) {
      words.emplace_back(std::string(text.substr(0, space)), option.where());
      text = trim(text.substr(space));
    }
    const bool defines_a_macro = starts_with(text, "-D") || (!words.empty() && words.back().text == "-D");
    words.emplace_back(defines_a_macro ? std::string(text) : substitute(text, variables, option.where()),
                       option.where());
  }
  const std::vector<Flag> flags = flags_of(words, roots);
  for (const Flag& flag : flags) {
    const Location& where = words[flag.first].origin;
    if (flag.size == 1 && takes_value(flag.text))
      throw Error(ErrorKind::configuration, where, "the option '" + flag.text + "' needs a value");
    if (starts_with(flag.text, "-o ") || starts_with(flag.text, "--output") || matches("-M*D", flag.text) ||
        starts_with(flag.text, "-MF")) {
      throw Error(ErrorKind::configuration, where,
                  "kiln names the compiler's outputs itself; remove '" + flag.text + "'");
    }
  }
  append(options, type_paths(std::move(words), [&](std::string_view name) { return roots.locate(name); }));
  return options;
}

const std::vector<std::string_view>& core_kernel_keys() {
  static const std::vector<std::string_view> keys = {
      "name",         "source",  "entry",     "toolchain", "socs",    "per_soc",      "defines",
      "include_dirs", "options", "sanitizer", "retry",     "timeout", "prefix_header"};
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
  const Value defines = define_map(keys["defines"]);
  for (const Value& define : defines.fields()) check_define(define);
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
    }
    if (field) result.set(field.key(), std::move(value), field.key_location());
  }
  return result;
}

Unit make_unit(const Value& kernel, const std::string& soc, const Roots& roots,
               const Environment& environment) {
  const Variables variables = project_variables(soc, roots, environment);
  Unit unit;
  unit.name = kernel.at("name").text();
  unit.where = kernel.where();
  unit.locate = [variables, roots](const Value& path) {
    return roots.locate(substitute(path.text(), variables, path.where()));
  };
  unit.absolute = [roots](const Path& path) { return roots.absolute(path); };

  const Value& source = kernel.at("source");
  unit.source = unit.locate(source);
  std::error_code ignored;
  if (!std::filesystem::is_regular_file(roots.absolute(unit.source), ignored)) {
    source.fail("there is no file " + roots.absolute(unit.source) +
                (contains(source.text(), "\\") ? "; separate folders with '/'" : ""));
  }
  unit.entry =
      kernel["entry"] ? kernel["entry"].text() : std::filesystem::path(unit.source.name).stem().string();
  if (!is_identifier(unit.entry))
    source.fail("'" + unit.entry + "' cannot be the name of a function; give the kernel an 'entry'");
  unit.options = user_options(kernel, unit, variables, roots);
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
