#include "ascend/opc/parameter_file.h"

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <set>

#include "util/text.h"

namespace kiln::opc {
namespace {

using Is = bool (json::*)() const noexcept;
constexpr Is kText = &json::is_string;
constexpr Is kList = &json::is_array;

struct Field {
  std::string_view name;
  Is has_type;  ///< Null for any type.
  bool is_required = false;
};

json parse_file(const std::string& path) {
  std::error_code ignored;
  if (!std::filesystem::is_regular_file(path, ignored)) leave_to_vendor("there is no parameter file " + path);
  try {
    return json::parse(std::ifstream(path));
  } catch (const json::exception& error) {
    leave_to_vendor("cannot read " + path + ": " + error.what());
  }
}

void expect_fields(const json& object, const std::string& what, std::initializer_list<Field> fields) {
  if (!object.is_object()) leave_to_vendor(what + " is no JSON object");
  for (const auto& item : object.items()) {
    const Field* field = std::find_if(fields.begin(), fields.end(),
                                      [&](const Field& known) { return known.name == item.key(); });
    if (field == fields.end())
      leave_to_vendor("kiln does not know the field '" + item.key() + "' of " + what);
    if (field->has_type != nullptr && !(item.value().*field->has_type)())
      leave_to_vendor("the field '" + item.key() + "' of " + what + " has the wrong type");
  }
  for (const Field& field : fields) {
    if (field.is_required && !object.contains(field.name))
      leave_to_vendor(what + " lacks the field '" + std::string(field.name) + "'");
  }
}

void expect_word(const json& object, const char* name, const std::set<std::string>& choices) {
  if (object.contains(name) && choices.count(object[name].get<std::string>()) == 0)
    leave_to_vendor("kiln does not know the " + std::string(name) + " " + object[name].dump());
}

void check_tensor(const json& tensor) {
  expect_fields(tensor, "an operand",
                {{"dtype", kText, true},
                 {"format", kText, true},
                 {"shape", kList, true},
                 {"name", kText},
                 {"index"},
                 {"paramType", kText},
                 {"format_match_mode", kText},
                 {"dtype_match_mode", kText},
                 {"formatMode", kText},
                 {"dtypeForBinQuery", kList},
                 {"formatForBinQuery", kList}});
  expect_word(tensor, "format_match_mode", {"FormatAgnostic", "FormatDefault", "FormatFixed"});
  expect_word(tensor, "dtype_match_mode", {"DtypeByte"});
  expect_word(tensor, "formatMode", {"normal", "nd_agnostic", "static_nd_agnostic"});
}

void check_entry(const json& entry) {
  expect_fields(entry, "an entry of op_list",
                {{"bin_filename", kText, true},
                 {"inputs", kList, true},
                 {"outputs", kList, true},
                 {"attrs", kList},
                 {"simplified_key", kText}});
  bool is_dynamic = false;
  for (const char* side : {"inputs", "outputs"}) {
    for (const json& operand : entry[side]) {
      for (const json* tensor : tensors_of(operand)) {
        check_tensor(*tensor);
        for (const json& size : (*tensor)["shape"]) is_dynamic |= size < 0;
      }
    }
  }
  if (!is_dynamic) leave_to_vendor("the shapes are static, so the operator's tiling function must run");
  for (const json& attribute : entry.value("attrs", json::array()))
    expect_fields(
        attribute, "an attribute",
        {{"name", kText, true}, {"dtype", kText, true}, {"value", nullptr, true}, {"paramType", kText}});
}

}  // namespace

ParameterFile::ParameterFile(const CommandLine& line) {
  const json file = parse_file(line.path("input_param"));
  expect_fields(file, "the parameter file",
                {{"op_type", kText, true},
                 {"op_list", kList, true},
                 {"optional_input_mode", kText},
                 {"optional_output_mode", kText},
                 {"dynamic_param_mode", kText}});
  expect_word(file, "optional_input_mode", {kPlaceholders, "no_placeholder"});
  expect_word(file, "optional_output_mode", {kPlaceholders, "no_placeholder"});
  expect_word(file, "dynamic_param_mode", {"unfolded", "folded_with_desc"});
  op_type = file["op_type"];
  entries = file["op_list"];
  if (entries.empty()) leave_to_vendor("op_list is empty");
  std::set<std::string> names;
  for (const json& entry : entries) {
    check_entry(entry);
    if (!names.insert(entry["bin_filename"].get<std::string>()).second)
      leave_to_vendor("two entries have the bin_filename " + entry["bin_filename"].dump());
  }

  const auto optional_mode = [&](const char* name) {
    return file.value(name, line.key_mode() == 0 ? kPlaceholders : line[name]);
  };
  optional_input_mode = optional_mode("optional_input_mode");
  optional_output_mode = optional_mode("optional_output_mode");
  dynamic_param_mode = file.value("dynamic_param_mode", line["dynamic_param_mode"]);
}

std::vector<std::string> binary_names(const CommandLine& line) {
  std::vector<std::string> names;
  try {
    const json file = parse_file(line.path("input_param"));
    for (const json& entry : file.at("op_list")) {
      std::string name = entry.value("bin_filename", "");
      if (!name.empty() && name.find('/') == std::string::npos) names.push_back(std::move(name));
    }
  } catch (const std::exception&) {
    // ParameterFile says what is wrong.
  }
  return names;
}

std::vector<const json*> tensors_of(const json& operand) {
  if (operand.is_null()) return {};
  if (!operand.is_array()) return {&operand};
  std::vector<const json*> tensors;
  for (const json& tensor : operand) tensors.push_back(&tensor);
  return tensors;
}

}  // namespace kiln::opc
