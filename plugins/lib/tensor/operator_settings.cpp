#include "tensor/operator_settings.h"

#include <limits>

#include "tensor/operands.h"
#include "util/text.h"

namespace kiln::tensor {
namespace {

std::int64_t read_count(const Value& value) {
  if (value.number() > std::numeric_limits<std::int64_t>::max())
    value.fail("'" + value.key() + "' is too large");
  return static_cast<std::int64_t>(value.number());
}

void read_attributes(const Value& list, OperatorSettings& settings) {
  for (const Value& entry : list.items()) {
    entry.expect_keys({"name", "type"});
    settings.attributes.push_back({util::read_identifier(entry.at("name")),
                                   one_of(entry.at("type"), {"bool", "int", "float", "str", "list_bool",
                                                             "list_int", "list_float", "list_list_int"})});
  }
}

void read_static_shape(const Value& fields, OperatorSettings& settings) {
  fields.expect_keys({"tiling_key", "tiling_data", "block_dim", "workspace_size"});
  fields.at("tiling_key").number();
  StaticShape shape{fields["tiling_key"], scalar(fields.at("tiling_data"))};
  if (fields["block_dim"]) shape.block_dim = read_count(fields["block_dim"]);
  if (fields["workspace_size"]) shape.workspace_size = read_count(fields["workspace_size"]);
  settings.static_shape = std::move(shape);
}

constexpr KeyReader<OperatorSettings> kReaders[] = {
    {"kernel_type", [](const Value& v, OperatorSettings& s) { s.kernel_type = scalar(v); }},
    {"inputs", [](const Value& v, OperatorSettings&) { check_operands(v); }},
    {"outputs", [](const Value& v, OperatorSettings&) { check_operands(v); }},
    {"attrs", read_attributes},
    {"op_type", [](const Value& v, OperatorSettings& s) { s.op_type = util::read_identifier(v); }},
    {"deterministic", [](const Value& v, OperatorSettings& s) { s.deterministic = v.boolean(); }},
    {"static_shape", read_static_shape},
};

}  // namespace

void read_operator_settings(const Unit& unit, OperatorSettings& settings) {
  settings.op_type = unit.name;
  for (const auto& reader : kReaders) {
    if (const Value& value = unit.settings[reader.key]) reader.read(value, settings);
  }
}

std::vector<ToolchainPlugin::Setting> declare_operator_settings() {
  std::vector<ToolchainPlugin::Setting> declared;
  for (const auto& reader : kReaders) declared.push_back(reader.declaration());
  return declared;
}

const Value& scalar(const Value& value) {
  value.text();
  return value;
}

std::string one_of(const Value& word, const std::vector<std::string_view>& choices) {
  return std::string(choices[word.choice(choices)]);
}

}  // namespace kiln::tensor
