#include "ops/operator/tiling.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <locale>
#include <sstream>

#include "support/text.h"

namespace kiln {
namespace {

constexpr std::size_t kMostItems = 8;
constexpr std::size_t kTextSize = 64;
using List = std::array<std::int64_t, 1 + kMostItems>;  ///< A count, then the items.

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

/// Whether `shape` is known, and agrees with all that `asked` says.
bool answers(const std::vector<std::int64_t>& shape, const std::vector<std::int64_t>& asked) {
  if (std::any_of(shape.begin(), shape.end(), [](std::int64_t size) { return size < 0; })) return false;
  return asked == std::vector<std::int64_t>{-2} ||
         std::equal(shape.begin(), shape.end(), asked.begin(), asked.end(),
                    [](std::int64_t size, std::int64_t wanted) { return wanted == -1 || size == wanted; });
}

}  // namespace

std::string standard_tiling(const Operator& op, const Value& declared) {
  std::string bytes;
  for (const Tensor* operand : operands_of(op)) bytes += list_bytes(operand->item(0).shape);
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

Tiling run_tiling_function(const TilingFunction& function, OwnedOperator& op, const Value& values) {
  check_left_to_function(op);
  OwnedOperator copy(op);
  Tiling tiling = function(copy);
  const std::vector<Tensor*> outputs = tensors_of(op.outputs);
  const std::vector<Tensor*> given = tensors_of(copy.outputs);
  if (given.size() != outputs.size()) refuse(op, "its tiling function changed the number of outputs");
  for (std::size_t index = 0; index < outputs.size(); ++index) {
    Tensor& output = *outputs[index];
    const std::vector<std::int64_t>& shape = given[index]->shape;
    if (output.dtype.empty()) continue;
    const std::string which = "output " + std::to_string(index);
    if (!answers(shape, output.shape)) {
      refuse(op, shape == output.shape
                     ? "its tiling function left the shape " + shape_text(shape) + " of " + which + " unknown"
                     : "its tiling function gives " + which + " the shape " + shape_text(shape) +
                           ", but the call has " + shape_text(output.shape));
    }
    if (shape == output.shape) continue;
    output.shape = shape;
    if (output.size != 0 && output.size < size_in_bytes(output, values)) {
      refuse(op, "its tiling function gives " + which + " the shape " + shape_text(shape) +
                     ", which does not fit its size of " + count_of(output.size, "byte"));
    }
  }
  return tiling;
}

void check_left_to_function(const Operator& op) {
  if (op.blocks != 1)
    refuse(op, "its tiling function gives the blocks; leave them at 1, or give the tiling key or data too");
  if (op.refresh_shapes)
    refuse(op, "shapes are refreshed through the standard tiling data, but it has a tiling function");
}

}  // namespace kiln
