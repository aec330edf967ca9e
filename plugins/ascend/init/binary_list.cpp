#include "ascend/init/binary_list.h"

#include <algorithm>
#include <set>

#include "ascend/init/combinations.h"
#include "util/text.h"

namespace kiln::cann {
namespace {

/// As an OpDef spells it, without DT_.
std::string dtype_name(const std::string& name) {
  return name == "float32" ? "FLOAT" : name == "bfloat16" ? "BF16" : boost::to_upper_copy(name);
}

/// Notes the keys of `map` that are not among those that kiln reads, or that say what it does anyway.
void note_other_keys(const Value& map, std::initializer_list<std::string_view> read, BinaryList& list) {
  static const std::set<std::pair<std::string, std::string>> usual = {
      {"optional_input_mode", "gen_placeholder"},
      {"optional_output_mode", "gen_placeholder"},
      {"dynamic_param_mode", "folded_with_desc"},
      {"format_match_mode", "FormatAgnostic"},
      {"shape", "-2"}};
  for (const Value& field : map.fields()) {
    const std::string& key = field.key();
    const bool is_single = field.items().size() == 1 && field.items()[0].type() == Value::Type::scalar;
    const std::string value = is_single ? field.items()[0].text() : "";
    if (key[0] == '_' || std::count(read.begin(), read.end(), key) != 0 || usual.count({key, value}) != 0)
      continue;
    add_once(list.lost_keys, boost::ends_with(key, "_mode") ? key + " " + value : key);
    if (key == "dtype_match_mode" || key == "simplified_key" || boost::ends_with(key, "ForBinQuery"))
      list.shares_binaries = true;
  }
}

void add_operands(const Value& binary, bool outputs, BinaryList& list) {
  const Value::Range given = binary[outputs ? "outputs" : "inputs"].items();
  const auto is_on_this_side = [&](const OperandDef& operand) { return operand.is_output == outputs; };
  if (static_cast<std::size_t>(std::count_if(list.operands.begin(), list.operands.end(), is_on_this_side)) !=
      given.size())
    binary.fail(std::string("it has other ") + (outputs ? "outputs" : "inputs") + " than the OpDef");
  const Value* next = given.begin();
  for (OperandDef& operand : list.operands) {
    if (!is_on_this_side(operand)) continue;
    const Value::Range tensors = (next++)->items();  // A dynamic operand is a list of one.
    if (tensors.empty() && operand.param != "optional") binary.fail("it leaves out '" + operand.name + "'");
    operand.dtypes.names.push_back(tensors.empty() ? "" : dtype_name(tensors[0].at("dtype").text()));
    operand.formats.names.push_back(tensors.empty() ? "" : tensors[0].at("format").text());
    if (tensors.empty()) continue;
    note_other_keys(tensors[0], {"name", "index", "dtype", "format", "paramType", "value_depend"}, list);
    if (const Value& param = tensors[0]["paramType"]; param && !same_key(param.text(), operand.param))
      add_once(list.lost_keys, "paramType " + param.text() + " for '" + operand.name + "'");
  }
}

}  // namespace

BinaryList read_binary_list(const Value& document, const std::vector<OperandDef>& declared) {
  BinaryList list{declared};
  for (OperandDef& operand : list.operands) operand.dtypes = operand.formats = {};
  note_other_keys(document, {"op_type", "op_list"}, list);
  if (document.at("op_list").items().empty()) document.fail("it lists no binary");
  for (const Value& binary : document.at("op_list").items()) {
    note_other_keys(binary, {"bin_filename", "inputs", "outputs", "attrs"}, list);
    add_operands(binary, false, list);
    add_operands(binary, true, list);
  }
  for (OperandDef& operand : list.operands) {
    collapse(operand.dtypes);
    collapse(operand.formats);
    const std::vector<std::string>& dtypes = operand.dtypes.names;
    if (std::count(dtypes.begin(), dtypes.end(), "") == 0) continue;
    if (dtypes.size() > 1) document.fail("only some of its binaries have '" + operand.name + "'");
    operand.dtypes = operand.formats = {};
  }
  return list;
}

}  // namespace kiln::cann
