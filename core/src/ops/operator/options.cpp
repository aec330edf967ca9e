#include "ops/operator/options.h"

#include <algorithm>

#include "project/kernel_keys.h"
#include "support/file.h"
#include "support/install.h"
#include "support/text.h"
#include "support/yaml.h"

namespace kiln {
namespace {

const std::vector<std::string_view>& role_names() {
  static const std::vector<std::string_view> names = {"jit",         "deterministic", "mode",
                                                      "mode_types",  "mode_file",     "keep_files",
                                                      "keep_folder", "cache_mode",    "cache_folder"};
  return names;
}

Value load_table(const Platform& platform) {
  const Value& name = platform.profile.values().at("compile_options");
  for (const std::string& folder :
       search_path(platform.engine->environment(), "KILN_PROFILE_PATH", "share/kiln")) {
    const std::string file = join_path(folder, "operators/" + name.text() + ".yaml");
    if (!exists(file)) continue;
    Value table = load_yaml(file);
    check_format(table, 1);
    table.expect_keys({"format", "prefix", "options", "modes"});
    return table;
  }
  name.fail("there is no table of options operators/" + name.text() + ".yaml");
}

std::vector<std::string_view> keys_of(const Value& map) {
  std::vector<std::string_view> keys;
  for (const Value& field : map.fields()) keys.emplace_back(field.key());
  return keys;
}

/// The form in which `given` is kept. Throws if the option does not take it.
std::string checked(const Value& option, const Value& given) {
  if (option["refused"]) given.fail(option["refused"].text());
  if (option["values"]) {
    const std::vector<std::string> values = option["values"].texts();
    return values[given.choice({values.begin(), values.end()})];
  }
  enum Type { number, names, file, folder };
  const auto type = option.at("type").choice({"number", "names", "file", "folder"});
  if (type == number) return std::to_string(given.number());
  if (type == names) {
    for (const std::string_view name : split(given.text(), ", ")) {
      if (!is_identifier(name))
        given.fail("expected operator types with commas between, found '" + given.text() + "'");
    }
    return given.text();
  }

  if (type == file && !is_file(given.text())) given.fail("there is no file " + given.text());
  if (type == folder && exists(given.text()) && !is_folder(given.text()))
    given.fail(given.text() + " is no folder");
  return absolute_path(given.text());
}

/// As overlay_kernel, but every list adds up: two options may each ask for a debugging aid.
Value with_effect(Value kernel, const Value& effects, const std::string& toolchain) {
  for (const Value* effect : {&effects["any"], &effects[toolchain]}) {
    for (const Value& field : effect->fields()) {
      Value value = field;
      if (field.type() == Value::Type::list && !is_core_kernel_key(field.key())) {
        for (const Value& item : kernel[field.key()].items()) value.push_back(item);
      }
      kernel = overlay_kernel(kernel, Value::map({{field.key(), value}}));
    }
  }
  return kernel;
}

}  // namespace

CompileOptions::CompileOptions(const Platform& platform)
    : platform_(&platform), table_(std::make_shared<const Value>(load_table(platform))) {}

const Value& CompileOptions::declaration(const std::string& name) const {
  const Value& options = table_->at("options");
  const std::string& prefix = table_->at("prefix").text();
  const std::string bare =
      same_key(name.substr(0, prefix.size()), prefix) ? name.substr(prefix.size()) : name;
  for (const Value& option : options.fields()) {
    if (same_key(option.key(), bare) || option.at("number").text() == name) return option;
  }
  throw Error(ErrorKind::configuration,
              "unknown option '" + name + "'" + suggest(lower(bare), keys_of(options)));
}

const Value& CompileOptions::declaration(Role role) const {
  const Value& options = table_->at("options");
  for (const Value& option : options.fields()) {
    if (option["role"] && static_cast<Role>(option["role"].choice(role_names())) == role) return option;
  }
  options.fail("no option has the role '" + std::string(role_names()[static_cast<std::size_t>(role)]) + "'");
}

std::string CompileOptions::value_of(const Value& option) const {
  if (const auto found = chosen_.find(option.key()); found != chosen_.end()) return found->second;
  if (const Value& name = option["default_from"]) {
    const Value& setting = platform_->profile.values()[name.text()];
    return option.at("values").items()[setting && setting.boolean() ? 0 : 1].text();
  }
  const std::string& variable =
      option["variable"] ? platform_->engine->environment()[option["variable"].text()] : "";
  if (!variable.empty()) return variable;
  return option["default"] ? option["default"].text() : "";
}

bool CompileOptions::is_on(Role role) const {
  const std::vector<std::string> values = declaration(role).at("on").texts();
  return std::find(values.begin(), values.end(), get(role)) != values.end();
}

void CompileOptions::set(const std::string& name, const std::string& value) {
  const Value& option = declaration(name);
  const Value given(std::string(trim(value)), {std::make_shared<const std::string>(option.key())});
  const std::string text = given.text().empty() ? "" : checked(option, given);
  if (&option == &declaration(Role::mode_file)) read_mode_file(text);
  chosen_.erase(option.key());
  if (!text.empty()) chosen_.emplace(option.key(), text);
}

void CompileOptions::read_mode_file(const std::string& file) {
  constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
  const std::string text = file.empty() ? "" : read_file(file);
  const std::vector<std::string_view> modes = keys_of(table_->at("modes"));
  std::map<std::string, std::string> by_type;
  std::map<std::string, std::string> by_name;
  auto* section = &by_type;
  Location where{std::make_shared<const std::string>(file)};
  for (std::size_t at = starts_with(text, kByteOrderMark) ? kByteOrderMark.size() : 0; at < text.size();) {
    const std::size_t end = std::min(text.find('\n', at), text.size());
    const std::string_view line = trim(std::string_view(text).substr(at, end - at));
    at = end + 1;
    ++where.line;
    if (line.empty() || line[0] == '#' || line[0] == ';') continue;
    if (line[0] == '[') {
      section =
          Value(std::string(line), where).choice({"[ByOpType]", "[ByNodeName]"}) == 0 ? &by_type : &by_name;
      continue;
    }
    const std::size_t equals = line.rfind('=');
    if (equals == std::string_view::npos) throw Error(ErrorKind::configuration, where, "expected NAME=MODE");
    (*section)[std::string(trim(line.substr(0, equals)))] =
        modes[Value(std::string(trim(line.substr(equals + 1))), where).choice(modes)];
  }
  mode_by_type_ = std::move(by_type);
  mode_by_name_ = std::move(by_name);
}

const Value& CompileOptions::mode_of(const Operator& op) const {
  const Value& modes = table_->at("modes");
  if (const auto found = mode_by_name_.find(op.name); found != mode_by_name_.end())
    return modes[found->second];
  if (const auto found = mode_by_type_.find(op.type); found != mode_by_type_.end())
    return modes[found->second];
  const std::string list = get(Role::mode_types);
  const std::vector<std::string_view> types = split(list, ", ");
  const bool applies =
      types.empty() ? is_set(Role::mode) : std::find(types.begin(), types.end(), op.type) != types.end();
  return modes[applies ? get(Role::mode) : ""];
}

std::uint64_t CompileOptions::mode_number(const Operator& op) const {
  const Value& mode = mode_of(op);
  return mode ? mode.at("number").number() : 0;
}

Value CompileOptions::apply(Value kernel, const Operator& op, const std::string& toolchain) const {
  for (const auto& [name, value] : chosen_)
    kernel = with_effect(std::move(kernel), declaration(name)["effects"][value], toolchain);
  return with_effect(std::move(kernel), mode_of(op)["effects"], toolchain);
}

}  // namespace kiln
