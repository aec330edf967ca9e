#include "ascend/opc/support_info.h"

#include <algorithm>

#include "util/sha256.h"
#include "util/text.h"

namespace kiln::opc {
namespace {

constexpr int kOwnKey = 2;
/// In the order of their numbers in a key.
constexpr std::string_view kImplModes[] = {"",
                                           "high_performance",
                                           "high_precision",
                                           "super_performance",
                                           "support_out_of_bound_index",
                                           "enable_float_32_execution",
                                           "enable_hi_float_32_execution",
                                           "keep_fp16"};

std::ptrdiff_t impl_mode_number(const std::string& mode) {
  const auto* found = std::find(std::begin(kImplModes), std::end(kImplModes), mode);
  if (found == std::end(kImplModes))
    leave_to_vendor("kiln does not know the implementation mode '" + mode + "'");
  return found - std::begin(kImplModes);
}

bool is_optional(const json& tensor) {
  return tensor.value("paramType", "") == "optional";
}

struct Side {
  bool has_any_rank = true;
  bool has_list = false;
  bool ends_in_optional = false;
};

/// Up to the first operand of a known rank.
Side survey(const json& operands) {
  Side side;
  for (const json& operand : operands) {
    if (operand.is_null()) continue;
    side.has_list |= operand.is_array();
    const json& tensor = *tensors_of(operand).at(0);
    side.has_any_rank = tensor["shape"] == json::array({-2});
    if (!side.has_any_rank) break;
    side.ends_in_optional = is_optional(tensor);
  }
  return side;
}

/// Nothing if an attribute has a value that a key cannot hold.
std::optional<std::string> attribute_key(const json& attributes) {
  std::vector<std::string> values;
  for (const json& attribute : attributes) {
    const json& value = attribute["value"];
    if (value.is_null()) {
      values.emplace_back();
    } else if (attribute["dtype"] == "bool" && value.is_boolean()) {
      values.emplace_back(value.get<bool>() ? "1" : "0");
    } else if (attribute["dtype"] == "string") {
      values.push_back(value);
    } else {
      return std::nullopt;
    }
  }
  return values.empty() ? "" : "/" + boost::join(values, ",");
}

/// The further dtypes or formats that the binary serves; null if the tensor has only its own.
const json* alternatives(const json& tensor, const std::string& property) {
  const auto list = tensor.find(property + "ForBinQuery");
  return list == tensor.end() || tensor.contains(property + "_match_mode") ? nullptr : &*list;
}

std::string chosen(const json& tensor, const std::string& property, std::size_t position) {
  const json* list = alternatives(tensor, property);
  return list != nullptr ? list->at(position) : tensor[property];
}

std::uint64_t dtype_number(const json& tensor, std::size_t position, const tensor::TensorTypes& types) {
  const tensor::DataType& dtype = dtype_named(chosen(tensor, "dtype", position), types);
  if (!tensor.contains("dtype_match_mode")) return dtype.number;
  if (dtype.bits >= 8) return dtype_named("int" + std::to_string(dtype.bits), types).number;
  return boost::starts_with(dtype.name, "float4") ? dtype_named("float4_e2m1", types).number : dtype.number;
}

json static_type(const json& operand) {
  if (operand.is_null()) return nullptr;
  json types = json::array();
  for (const json* tensor : tensors_of(operand)) {
    const json& shape = (*tensor)["shape"];
    types.push_back({{"dtype", (*tensor)["dtype"]},
                     {"format", (*tensor)["format"]},
                     {"shape", shape.empty() ? json::array({1}) : shape}});
  }
  return operand.is_array() ? types : types[0];
}

/// Empty if the kernels disagree.
std::string deterministic_mode(const json& sidecar) {
  const auto has = [&](const char* mode) {
    const json& kernels = sidecar.at("kernelList");
    return std::any_of(kernels.begin(), kernels.end(),
                       [&](const json& kernel) { return kernel.value("deterministic", "") == mode; });
  };
  if (has("true")) return has("false") ? "" : "true";
  return has("false") ? "false" : "ignore";
}

}  // namespace

SupportInfo::SupportInfo(const Context& context, const json& entry, const json& attributes,
                         const std::string& default_impl_mode)
    : context_(context), entry_(entry), attributes_(attributes) {
  const std::string modes = context.line.impl_mode().value_or("");
  impl_modes_ = util::split(modes, ',');
  if (impl_modes_.empty() || context.line.has_optional_impl_mode() || modes == default_impl_mode)
    impl_modes_.emplace_back();
  choose_key_mode();
}

void SupportInfo::choose_key_mode() {
  if (!entry_.value("simplified_key", "").empty()) {
    key_mode_ = kOwnKey;
    return;
  }
  const std::optional<int> asked = context_.line.key_mode();
  const json attributes = entry_.value("attrs", json::array());
  const Side inputs = survey(entry_["inputs"]);
  const Side outputs = survey(entry_["outputs"]);
  if ((asked != 0 && !attribute_key(attributes)) || !outputs.has_any_rank) return;

  optional_mode_ = context_.parameters.optional_input_mode;
  dynamic_mode_ = context_.parameters.dynamic_param_mode;
  if (asked == 0 && optional_mode_ != kPlaceholders) leave_to_vendor("key mode 0 needs placeholders");
  const bool fixes_attribute = std::any_of(attributes.begin(), attributes.end(), [](const json& attribute) {
    return !attribute["value"].is_null();
  });
  const bool folds_lists = !(inputs.has_list || outputs.has_list) || dynamic_mode_ == "folded_with_desc";
  const bool keeps_places = !inputs.ends_in_optional || optional_mode_ == kPlaceholders;
  key_mode_ = asked.value_or(!fixes_attribute && folds_lists && keeps_places ? 0 : 1);
  if (key_mode_ == 1 && dynamic_mode_.empty()) dynamic_mode_ = "unfolded";
  if (key_mode_ == 1 && optional_mode_.empty()) optional_mode_ = "no_placeholder";
}

bool SupportInfo::input_placeholders() const {
  const std::string& mode = optional_mode_.empty() ? context_.parameters.optional_input_mode : optional_mode_;
  return mode == kPlaceholders && !entry_["inputs"].empty();
}

bool SupportInfo::output_placeholders() const {
  const std::string& mode =
      optional_mode_.empty() ? context_.parameters.optional_output_mode : optional_mode_;
  return mode == kPlaceholders && !entry_["outputs"].empty();
}

std::string SupportInfo::side_key(const json& operands, std::size_t position) const {
  const tensor::TensorTypes& types = context_.target.tensor_types;
  std::string key;
  std::size_t count = 0;  // The vendor's tool repeats a list's length on the operands that follow it.
  for (const json& operand : operands) {
    if (operand.is_null()) {
      key += "/,";
      continue;
    }
    if (operand.is_array()) count = operand.size();
    const json& tensor = *tensors_of(operand).at(0);
    if (is_optional(tensor) && (key_mode_ == 0 || optional_mode_ == kPlaceholders)) continue;
    key += "/" + std::to_string(dtype_number(tensor, position, types)) + "," +
           std::to_string(format_named(chosen(tensor, "format", position), types).number);
    if (key_mode_ == 1 && dynamic_mode_ == "unfolded" && count != 0) key += "," + std::to_string(count);
  }
  return key;
}

std::vector<std::string> SupportInfo::operand_keys() const {
  if (key_mode_ == kOwnKey) return {"/" + entry_["simplified_key"].get<std::string>()};
  std::optional<std::size_t> positions;
  for (const char* side : {"inputs", "outputs"}) {
    for (const json& operand : entry_[side]) {
      for (const json* tensor : tensors_of(operand)) {
        for (const json* list : {alternatives(*tensor, "dtype"), alternatives(*tensor, "format")}) {
          if (list == nullptr) continue;
          if (list->empty() || positions.value_or(list->size()) != list->size())
            leave_to_vendor("the ForBinQuery lists are empty, or differ in length");
          positions = list->size();
        }
      }
    }
  }
  const std::string attributes =
      key_mode_ == 0 ? "" : attribute_key(entry_.value("attrs", json::array())).value_or("");
  std::vector<std::string> keys;
  for (std::size_t position = 0; position < positions.value_or(1); ++position)
    keys.push_back(side_key(entry_["inputs"], position) + side_key(entry_["outputs"], position) + attributes);
  return keys;
}

json SupportInfo::simplified_keys(const std::string& deterministic) const {
  const std::vector<std::string> operands = operand_keys();
  json keys = json::array();
  for (const bool mode : {false, true}) {
    if (deterministic != "ignore" && mode != (deterministic == "true")) continue;
    for (const std::string& impl_mode : impl_modes_) {
      const std::string start = context_.parameters.op_type + (mode ? "/d=1" : "/d=0") +
                                ",p=" + std::to_string(impl_mode_number(impl_mode));
      for (const std::string& rest : operands) keys.push_back(start + rest);
    }
  }
  return keys;
}

std::string SupportInfo::static_key(const std::string& impl_mode) const {
  json key = {
      {"buildOptions", {{"status_check", "true"}}}, {"inputs", json::array()}, {"outputs", json::array()}};
  if (!impl_mode.empty()) key["buildOptions"]["implMode"] = impl_mode;
  if (entry_.contains("attrs")) key["attrs"] = json::array();
  for (const json& attribute : attributes_) {
    const bool is_float = attribute["dtype"] == "float" || attribute["dtype"] == "list_float";
    key["attrs"].push_back(
        {{"dtype", attribute["dtype"]}, {"value", is_float ? json() : attribute["value"]}});
  }
  const bool hides_optional = context_.parameters.optional_input_mode == kPlaceholders;
  for (const json& input : entry_["inputs"])
    key["inputs"].push_back(hides_optional && input.is_object() && is_optional(input) ? json()
                                                                                      : static_type(input));
  for (const json& output : entry_["outputs"]) key["outputs"].push_back(static_type(output));
  return util::sha256(key.dump(-1, ' ', true));
}

json SupportInfo::of(const json& sidecar) const {
  const CommandLine& line = context_.line;
  json info = {{"int64Mode", false},
               {"inputs", entry_["inputs"]},
               {"outputs", entry_["outputs"]},
               {"opMode", line["op_mode"]}};
  if (const std::optional<std::string> mode = line.impl_mode()) info["implMode"] = *mode;
  if (line.find("tiling_key")) info["tilingKey"] = line.tiling_keys();
  if (!line["op_debug_config"].empty()) info["op_debug_config"] = line["op_debug_config"];
  for (const char* name : {"dynamicParamMode", "optionalInputMode", "optionalOutputMode"}) {
    if (sidecar.contains(name)) info[name] = sidecar[name];
  }

  const std::string deterministic = deterministic_mode(sidecar);
  if (!deterministic.empty()) info["deterministic"] = deterministic;
  if (key_mode_)
    info.update({{"simplifiedKeyMode", *key_mode_}, {"simplifiedKey", simplified_keys(deterministic)}});
  std::vector<std::string> static_keys;
  static_keys.reserve(impl_modes_.size() + 1);
  for (const std::string& mode : impl_modes_) static_keys.push_back(static_key(mode));
  if (line.has_optional_impl_mode() && line.impl_mode() == "") static_keys.push_back(static_keys.front());
  info["staticKey"] = boost::join(static_keys, ",");

  if (!entry_.contains("attrs")) return info;
  info["attrs"] = entry_["attrs"];
  for (json& attribute : info["attrs"]) {
    if (key_mode_ == 1) attribute["mode"] = attribute["value"].is_null() ? "null" : "value";
  }
  return info;
}

}  // namespace kiln::opc
