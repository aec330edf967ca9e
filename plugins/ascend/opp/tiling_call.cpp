#include "ascend/opp/tiling_call.h"

#include <algorithm>
#include <boost/algorithm/hex.hpp>
#include <boost/algorithm/string/replace.hpp>
#include <boost/lexical_cast/try_lexical_convert.hpp>
#include <cmath>
#include <limits>
#include <nlohmann/json.hpp>

#include "ascend/opp/files.h"
#include "tensor/elements.h"
#include "util/bytes.h"
#include "util/text.h"

namespace kiln::opp {
namespace {

using nlohmann::json;

[[noreturn]] void refuse_call(const Operator& op, const std::string& reason) {
  throw Error(ErrorKind::configuration, op.type + ": " + reason);
}

json name_if_not_finite(const json& number) {
  if (!number.is_number_float() || std::isfinite(number.get<double>())) return nullptr;
  return std::isnan(number.get<double>()) ? "nan" : number.get<double>() > 0 ? "inf" : "-inf";
}

/// JSON writes a number that is not finite as null, so a second field names it.
void set_numbers(json& object, const std::string& field, json numbers) {
  json names = numbers.is_array() ? json::array() : name_if_not_finite(numbers);
  if (numbers.is_array())
    std::transform(numbers.begin(), numbers.end(), std::back_inserter(names), name_if_not_finite);
  if (std::any_of(names.begin(), names.end(), [](const json& name) { return !name.is_null(); }))
    object[field + "_null_desc"] = std::move(names);
  object[field] = std::move(numbers);
}

/// The elements of a small input in host memory, for a function that depends on them. Else null.
json elements_of(const Tensor& tensor, const tensor::TensorTypes& types) {
  constexpr std::size_t kMostElements = 1 << 16;
  std::size_t count = 1;
  for (const std::int64_t size : tensor.shape)
    count = std::min(count * std::min<std::size_t>(size, kMostElements + 1), kMostElements + 1);
  if (!tensor.on_host || tensor.data == nullptr || count > kMostElements) return nullptr;
  const tensor::DataType& dtype =
      *std::find_if(types.dtypes.begin(), types.dtypes.end(),
                    [&](const auto& known) { return known.name == tensor.dtype; });
  const std::string_view bytes(static_cast<const char*>(tensor.data), tensor.size);
  json elements = json::array();
  for (std::size_t index = 0; index < count; ++index) {
    const auto element = tensor::read_element(dtype, bytes.substr(index * (dtype.bits / 8)));
    if (!element) return nullptr;
    std::visit([&](auto number) { elements.push_back(number); }, *element);
  }
  return elements;
}

std::string operands_text(const Operator& op, const std::vector<Tensor>& operands, const Value& built,
                          const Value& values) {
  const tensor::TensorTypes types(values);
  const std::vector<std::string> plain = values["plain_formats"].texts();
  const auto describe = [&](const Tensor& tensor) -> json {
    if (tensor.dtype.empty()) return nullptr;
    if (tensor.format != "ND" && std::find(plain.begin(), plain.end(), tensor.format) == plain.end()) {
      refuse_call(op, "its tiling library needs the shape that a tensor had before it was laid out as " +
                          tensor.format + ", which kiln does not know; register a tiling function");
    }
    json description = {{"shape", tensor.shape},
                        {"ori_shape", tensor.shape},
                        {"format", tensor.format},
                        {"ori_format", tensor.format},
                        {"dtype", tensor.dtype}};
    if (json elements = &operands == &op.inputs ? elements_of(tensor, types) : json(); !elements.is_null())
      set_numbers(description, "const_value", std::move(elements));
    return description;
  };
  json list = json::array();
  for (const Tensor& operand : operands) {
    json items = json::array();
    for (std::size_t index = 0; index < operand.count(); ++index)
      items.push_back(describe(operand.item(index)));
    const bool is_dynamic =
        list.size() < built.items().size() && built.items()[list.size()].type() == Value::Type::list;
    list.push_back(operand.is_list() || is_dynamic ? items : items[0]);
  }
  return list.dump();
}

/// `type` is as util::folded gives it, such as "listint".
json attribute_value(const Value& value, std::string_view type) {
  if (const std::string_view item_type = util::without_prefix(type, "list"); item_type != type) {
    json list = json::array();
    for (const Value& item : value.items()) list.push_back(attribute_value(item, item_type));
    return list;
  }
  using boost::conversion::try_lexical_convert;
  if (type == "bool") return value.boolean();
  if (type == "str") return value.text();
  if (std::int64_t whole = 0; boost::starts_with(type, "int") && try_lexical_convert(value.text(), whole))
    return whole;
  if (double real = 0; boost::starts_with(type, "float") && try_lexical_convert(value.text(), real))
    return real;
  value.fail("'" + value.text() + "' is no " + std::string(type));
}

json describe_attribute(const Operator& op, const Value& declared) {
  const std::string& name = declared.at("name").text();
  const auto given = op.attributes.find(name);
  if (given == op.attributes.end()) refuse_call(op, "the attribute '" + name + "' needs a value");
  // Sidecars have "string" and "listInt" too.
  std::string type = util::folded((declared["type"] ? declared["type"] : declared.at("dtype")).text());
  if (boost::ends_with(type, "string")) type.resize(type.size() - 3);
  json description = {{"name", name}, {"dtype", boost::replace_all_copy(type, "list", "list_")}};
  try {
    set_numbers(description, "value", attribute_value(given->second, type));
    description.dump();  // It throws for a text that is not UTF-8.
  } catch (const std::exception& error) {
    refuse_call(op, "the attribute '" + name + "': " + error.what());
  }
  return description;
}

std::string attributes_text(const Operator& op, const Value& declared) {
  std::vector<std::string_view> names;
  for (const Value& attribute : declared.items()) names.emplace_back(attribute.at("name").text());
  for (const auto& [name, value] : op.attributes) {
    if (std::find(names.begin(), names.end(), name) == names.end())
      refuse_call(op, "it has no attribute '" + name + "'" + (names.empty() ? "" : suggest(name, names)));
  }
  json list = json::array();
  for (const Value& attribute : declared.items()) list.push_back(describe_attribute(op, attribute));
  list.push_back({{"name", "ascendc_op_para_size"}, {"dtype", "int"}, {"value", kLargestTilingData}});
  return list.dump();
}

void check_status(const std::string& op_type, const json& status) {
  if (status.at("ret_code") == 0) return;
  std::string message = "the tiling function of " + op_type + " failed";
  for (const json& error : status.value("error_messages", json::array())) {
    const json& text = error.at("errormsg");
    message += "\nnote: " + error.value("errorcode", "") + ": " +
               (text.is_string() ? text.get<std::string>() : text.dump());
  }
  throw Error(ErrorKind::configuration, message);
}

}  // namespace

TilingCall::TilingCall(const PrebuiltQuery& query, const Value& support, const Value& profile_values)
    : inputs(operands_text(query.op, query.op.inputs, support["inputs"], profile_values)),
      outputs(operands_text(query.op, query.op.outputs, support["outputs"], profile_values)),
      attributes(attributes_text(query.op, (query.kernel ? query.kernel : support)["attrs"])),
      extra(json{{"op_name", query.op.name}, {"deterministic", query.deterministic ? 1 : 0}}.dump(
          -1, ' ', false, json::error_handler_t::replace)) {}

std::string compile_info_of(const std::string& binary) {
  const json sidecar = json::parse(util::read_file(sidecar_of(binary)), nullptr, false);
  return sidecar.contains("compileInfo") ? sidecar["compileInfo"].dump() : "{}";
}

Tiling read_tiling_result(const std::string& op_type, std::string_view status, std::string_view run_info) {
  const auto fail = [&](const std::string& reason) {
    return Error(ErrorKind::toolchain, "the tiling function of " + op_type + " " + reason);
  };
  try {
    check_status(op_type, json::parse(status));
    const json info = json::parse(run_info);
    const auto workspaces = info.at("workspaces").get<std::vector<std::size_t>>();
    if (workspaces.size() > 1) throw fail("asks for several workspaces, but a kernel takes one");
    const auto blocks = info.at("block_dim").get<std::uint64_t>();
    if (blocks > std::numeric_limits<std::uint32_t>::max()) throw fail("asks for too many blocks");
    Tiling tiling{info.at("tiling_key").get<std::uint64_t>(),
                  boost::algorithm::unhex(info.at("tiling_data").get<std::string>()),
                  static_cast<std::uint32_t>(blocks), workspaces.empty() ? 0 : workspaces[0]};
    for (const char* name : {"schedule_mode", "local_memory_size"}) {
      if (info.value(name, 0) != 0) tiling.launch_attributes.set(name, info[name].dump());
    }
    return tiling;
  } catch (const json::exception& error) {
    throw fail(std::string("gave a result that kiln cannot read: ") + error.what());
  } catch (const boost::algorithm::hex_decode_error&) {
    throw fail("gave tiling data that are not hexadecimal");
  }
}

}  // namespace kiln::opp
