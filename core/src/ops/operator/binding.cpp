#include "ops/operator/binding.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <locale>
#include <sstream>

#include "project/kernel_keys.h"
#include "support/text.h"

namespace kiln {
namespace {

constexpr std::size_t kMostItems = 8;
constexpr std::size_t kTextSize = 64;
using List = std::array<std::int64_t, 1 + kMostItems>;  ///< A count, then the items.

[[noreturn]] void refuse(const Operator& op, const std::string& reason) {
  throw Error(ErrorKind::configuration, op.type + ": " + reason);
}

/// Whether `word` is `name` from the profile's `table`, perhaps after a namespace and that table's prefix.
bool spells(std::string_view word, std::string_view name, const Value& values, std::string_view table) {
  const std::string& prefix = values["operator_compiler"]["prefixes"].at(table).text();
  word.remove_prefix(word.rfind(':') + 1);
  for (std::string_view* text : {&word, &name}) {
    if (same_key(text->substr(0, prefix.size()), prefix)) text->remove_prefix(prefix.size());
  }
  return same_key(word, name);
}

/// The name of the table's row that has `word` as its name or among its first three words.
std::string row_for(const Value& word, const Value& values, const std::string& table) {
  std::vector<std::string_view> names;
  for (const Value& row : values.at(table).fields()) {
    std::vector<std::string_view> spellings = split(row.text(), " ");
    spellings.resize(std::min<std::size_t>(3, spellings.size()));
    spellings.push_back(names.emplace_back(row.key()));
    for (const std::string_view spelling : spellings) {
      if (spells(word.text(), spelling, values, table)) return row.key();
    }
  }
  word.fail("'" + word.text() + "' is not among the " + table + suggest(word.text(), names));
}

/// The type of a declared operand at one position of its lists.
std::string type_at(const Value& operand, std::size_t position, const Value& values) {
  const auto pick = [&](const Value& list) {
    return list.items()[std::min(position, list.items().size() - 1)];
  };
  if (operand["dtype"].items().empty()) return {};
  const Value& formats = operand["format"].items().empty() ? values["operator_compiler"].at("default_format")
                                                           : operand["format"];
  return row_for(pick(operand["dtype"]), values, "dtypes") + " " + row_for(pick(formats), values, "formats");
}

std::string type_mismatch(const std::vector<std::pair<const Value*, const Tensor*>>& operands,
                          const Value& values) {
  std::size_t positions = 1;
  std::vector<std::string> given;
  for (const auto& [operand, tensor] : operands) {
    for (const char* list : {"dtype", "format"})
      positions = std::max(positions, (*operand)[list].items().size());
    if (!tensor->dtype.empty()) given.push_back(tensor->dtype + " " + tensor->format);
  }
  std::vector<std::string> offered;
  for (std::size_t position = 0; position < positions; ++position) {
    std::vector<std::string> types;
    for (const auto& [operand, tensor] : operands) {
      if (!tensor->dtype.empty()) types.push_back(type_at(*operand, position, values));
    }
    if (types == given) return {};
    offered.push_back("(" + join(types, ", ") + ")");
  }
  return "it takes " + join(offered, " or ") + ", not (" + join(given, ", ") + ")";
}

template <typename T>
T parse(const Value& value, const std::string& what) {
  std::istringstream stream(value.text());
  stream.imbue(std::locale::classic());
  T number{};
  if (!(stream >> number) || !stream.eof()) value.fail("expected " + what + ", found '" + value.text() + "'");
  return number;
}

std::int64_t word_for(const Value& value, std::string_view type) {
  if (same_key(type, "bool")) return value.boolean() ? 1 : 0;
  if (same_key(type, "int")) return parse<std::int64_t>(value, "an integer");
  if (!same_key(type, "float")) value.fail("the standard tiling data cannot hold a list of lists");
  const auto number = parse<double>(value, "a number");
  std::int64_t bits = 0;
  std::memcpy(&bits, &number, sizeof bits);
  return bits;
}

template <typename T>
std::string bytes_of(const T& value) {
  return {reinterpret_cast<const char*>(&value), sizeof value};
}

std::string list_bytes(const std::vector<std::int64_t>& items) {
  if (items.size() > kMostItems) {
    throw Error(ErrorKind::configuration,
                "the standard tiling data hold shapes and lists of up to " + count_of(kMostItems, "item"));
  }
  List list{static_cast<std::int64_t>(items.size())};
  std::copy(items.begin(), items.end(), list.begin() + 1);
  return bytes_of(list);
}

std::string attribute_bytes(const Value& value, const std::string& type) {
  constexpr std::string_view kList = "list_";
  if (same_key(type, "str")) {
    if (value.text().size() >= kTextSize) value.fail("it is longer than " + count_of(kTextSize - 1, "byte"));
    return value.text() + std::string(kTextSize - value.text().size(), '\0');
  }
  if (!starts_with(lower(type), kList)) return bytes_of(word_for(value, type));
  std::vector<std::int64_t> items;
  for (const Value& item : value.items()) items.push_back(word_for(item, type.substr(kList.size())));
  return list_bytes(items);
}

}  // namespace

Operator normalized(Operator op, const Value& values) {
  if (!is_identifier(op.type)) throw Error(ErrorKind::configuration, "'" + op.type + "' is no operator type");
  for (std::vector<Tensor>* side : {&op.inputs, &op.outputs}) {
    for (Tensor& tensor : *side) {
      if (tensor.dtype.empty()) continue;
      tensor.dtype = row_for(tensor.dtype, values, "dtypes");
      tensor.format = row_for(tensor.format, values, "formats");
      for (const std::int64_t size : tensor.shape) {
        if (size < (tensor.shape.size() == 1 ? -2 : -1))
          refuse(op, std::to_string(size) + " is no size of a dimension");
      }
    }
  }
  return op;
}

bool is_empty(const Tensor& tensor) {
  return tensor.dtype.empty() || std::count(tensor.shape.begin(), tensor.shape.end(), 0) != 0;
}

bool has_known_shapes(const Operator& op) {
  const auto is_known = [](const Tensor& tensor) {
    return std::all_of(tensor.shape.begin(), tensor.shape.end(), [](std::int64_t size) { return size >= 0; });
  };
  return std::all_of(op.inputs.begin(), op.inputs.end(), is_known) &&
         std::all_of(op.outputs.begin(), op.outputs.end(), is_known);
}

std::string mismatch(const Operator& op, const Value& kernel, const Value& values) {
  const Value::Range types = values["vector_kernel_types"].items();
  const bool is_vector =
      kernel["kernel_type"] && std::any_of(types.begin(), types.end(), [&](const Value& type) {
        return spells(kernel["kernel_type"].text(), type.text(), values, "vector_kernel_types");
      });
  if (op.engine == OperatorEngine::vector && !is_vector) return "it declares no vector 'kernel_type'";
  if (op.engine == OperatorEngine::core && is_vector) return "its 'kernel_type' is for the vector engine";

  std::vector<std::pair<const Value*, const Tensor*>> operands;
  for (const auto& [side, tensors] : {std::pair("input", &op.inputs), std::pair("output", &op.outputs)}) {
    const Value::Range declared = kernel[std::string(side) + "s"].items();
    if (declared.size() != tensors->size())
      return "it has " + count_of(declared.size(), side) + ", not " + std::to_string(tensors->size());
    for (std::size_t i = 0; i < declared.size(); ++i) {
      const bool is_optional = declared[i]["param"] && same_key(declared[i]["param"].text(), "optional");
      if ((*tensors)[i].dtype.empty() && !is_optional)
        return "its " + std::string(side) + " '" + declared[i].at("name").text() + "' is not optional";
      operands.emplace_back(&declared[i], &(*tensors)[i]);
    }
  }
  std::vector<std::string_view> names;
  for (const Value& attribute : kernel["attrs"].items()) names.emplace_back(attribute.at("name").text());
  for (const auto& [name, value] : op.attributes) {
    if (std::find(names.begin(), names.end(), name) == names.end())
      return "it has no attribute '" + name + "'" + (names.empty() ? "" : suggest(name, names));
  }
  return type_mismatch(operands, values);
}

Value narrowed(Value kernel, const Operator& op) {
  for (const auto& [side, tensors] : {std::pair("inputs", &op.inputs), std::pair("outputs", &op.outputs)}) {
    Value operands = Value::list({});
    for (const Tensor& tensor : *tensors) {
      const Value& declared = kernel[side].items()[operands.items().size()];
      Value operand = Value::map({{"name", declared["name"]}});
      if (declared["param"]) operand.set("param", declared["param"]);
      if (!tensor.dtype.empty()) {
        operand.set("dtype", tensor.dtype);
        operand.set("format", tensor.format);
      }
      operands.push_back(std::move(operand));
    }
    kernel = overlay_kernel(kernel, Value::map({{side, operands}}));
  }
  return kernel;
}

std::string standard_tiling(const Operator& op, const Value& declared) {
  std::string bytes;
  for (const std::vector<Tensor>* side : {&op.inputs, &op.outputs}) {
    for (const Tensor& tensor : *side) bytes += list_bytes(tensor.shape);
  }
  if (declared.items().empty() && !op.attributes.empty())
    refuse(op, "no project declares its attributes, so it needs tiling data from the caller");
  for (const Value& attribute : declared.items()) {
    const std::string& name = attribute.at("name").text();
    const auto given = op.attributes.find(name);
    if (given == op.attributes.end()) refuse(op, "the attribute '" + name + "' needs a value");
    try {
      bytes += attribute_bytes(given->second, attribute.at("type").text());
    } catch (const Error& error) {
      refuse(op, "the attribute '" + name + "': " + error.what());
    }
  }
  return bytes;
}

void read_output_shapes(std::string_view tiling, Operator& op) {
  std::size_t index = op.inputs.size();
  for (Tensor& output : op.outputs) {
    List list{};
    std::memcpy(list.data(), tiling.data() + sizeof list * index++, sizeof list);
    if (list[0] < 0 || list[0] > static_cast<std::int64_t>(kMostItems))
      throw Error(ErrorKind::source, op.type + " gave an output the rank " + std::to_string(list[0]));
    output.shape.assign(list.begin() + 1, list.begin() + 1 + list[0]);
  }
}

}  // namespace kiln
