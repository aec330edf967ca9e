#include "ops/operator/binding.h"

#include <algorithm>

#include "project/kernel_keys.h"
#include "support/text.h"

namespace kiln {
namespace {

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

/// What one of an operand's lists has at a position. A single value holds for all of them.
const Value& at_position(const Value& list, std::size_t position) {
  return list.items()[std::min(position, list.items().size() - 1)];
}

std::string type_at(const Value& operand, std::size_t position, const Value& values) {
  if (operand["dtype"].items().empty()) return {};
  const Value& formats = operand["format"].items().empty() ? values["operator_compiler"].at("default_format")
                                                           : operand["format"];
  return row_for(at_position(operand["dtype"], position), values, "dtypes") + " " +
         row_for(at_position(formats, position), values, "formats");
}

bool has_param(const Value& operand, std::string_view param) {
  return operand["param"] && same_key(operand["param"].text(), param);
}

std::vector<const Value*> declared_operands(const Value& kernel) {
  std::vector<const Value*> operands;
  for (const char* side : {"inputs", "outputs"}) {
    for (const Value& operand : kernel[side].items()) operands.push_back(&operand);
  }
  return operands;
}

/// The types of the operands that a call has, and those that its kernel offers for them at each position.
struct Signatures {
  Signatures(const Operator& op, const Value& kernel, const Value& values) {
    const std::vector<const Value*> declared = declared_operands(kernel);
    const std::vector<const Tensor*> operands = operands_of(op);
    for (const Value* operand : declared) {
      for (const char* list : {"dtype", "format"})
        offered.resize(std::max(offered.size(), (*operand)[list].items().size()));
    }
    for (std::size_t index = 0; index < operands.size(); ++index) {
      const Tensor& tensor = operands[index]->item(0);
      if (tensor.dtype.empty()) continue;
      const std::string comma = given.empty() ? "" : ", ";
      given += comma + tensor.dtype + " " + tensor.format;
      for (std::size_t position = 0; position < offered.size(); ++position)
        offered[position] += comma + type_at(*declared[index], position, values);
    }
  }

  /// Past the last if none fits.
  std::size_t position() const {
    return static_cast<std::size_t>(std::find(offered.begin(), offered.end(), given) - offered.begin());
  }

  std::string given;
  std::vector<std::string> offered{""};
};

}  // namespace

OwnedOperator normalized(const Operator& op, const Value& values) {
  if (!is_identifier(op.type)) throw Error(ErrorKind::configuration, "'" + op.type + "' is no operator type");
  OwnedOperator own(op);
  for (std::vector<Tensor>* side : {&own.inputs, &own.outputs}) {
    for (Tensor* tensor : tensors_of(*side)) {
      if (tensor->dtype.empty()) continue;
      tensor->dtype = row_for(tensor->dtype, values, "dtypes");
      tensor->format = row_for(tensor->format, values, "formats");
      for (const std::int64_t size : tensor->shape) {
        if (size < (tensor->shape.size() == 1 ? -2 : -1))
          refuse(op, std::to_string(size) + " is no size of a dimension");
      }
    }
  }
  return own;
}

void check_lists(const Operator& op) {
  for (const Tensor* list : operands_of(op)) {
    if (!list->is_list()) continue;
    if (list->count() == 0) refuse(op, "a list needs a tensor, whose dtype picks the binary");
    for (std::size_t index = 0; index < list->count(); ++index) {
      const Tensor& tensor = list->item(index);
      if (tensor.dtype.empty()) refuse(op, "each tensor of a list needs a dtype");
      if (tensor.dtype != list->item(0).dtype || tensor.format != list->item(0).format)
        refuse(op, "the tensors of a list must share their dtype and format");
    }
  }
}

std::string mismatch(const Operator& op, const Value& kernel, const Value& values) {
  const Value::Range types = values["vector_kernel_types"].items();
  const bool is_vector =
      kernel["kernel_type"] && std::any_of(types.begin(), types.end(), [&](const Value& type) {
        return spells(kernel["kernel_type"].text(), type.text(), values, "vector_kernel_types");
      });
  if (op.engine == OperatorEngine::vector && !is_vector) return "it declares no vector 'kernel_type'";
  if (op.engine == OperatorEngine::core && is_vector) return "its 'kernel_type' is for the vector engine";

  for (const auto& [side, tensors] : {std::pair("input", &op.inputs), std::pair("output", &op.outputs)}) {
    const Value::Range declared = kernel[std::string(side) + "s"].items();
    if (declared.size() != tensors->size())
      return "it has " + count_of(declared.size(), side) + ", not " + std::to_string(tensors->size());
    for (std::size_t i = 0; i < declared.size(); ++i) {
      const auto is_not = [&, side = side](const char* param) {
        return "its " + std::string(side) + " '" + declared[i].at("name").text() + "' is not " + param;
      };
      if ((*tensors)[i].dtype.empty() && !has_param(declared[i], "optional")) return is_not("optional");
      if ((*tensors)[i].is_list() && !has_param(declared[i], "dynamic")) return is_not("dynamic");
    }
  }
  std::vector<std::string_view> names;
  for (const Value& attribute : kernel["attrs"].items()) names.emplace_back(attribute.at("name").text());
  for (const auto& [name, value] : op.attributes) {
    if (std::find(names.begin(), names.end(), name) == names.end())
      return "it has no attribute '" + name + "'" + (names.empty() ? "" : suggest(name, names));
  }
  const Signatures signatures(op, kernel, values);
  if (signatures.position() < signatures.offered.size()) return {};
  return "it takes (" + join(signatures.offered, ") or (") + "), not (" + signatures.given + ")";
}

void complete_lists(OwnedOperator& op, const Value& kernel) {
  for (const auto& [side, tensors] : {std::pair("inputs", &op.inputs), std::pair("outputs", &op.outputs)}) {
    const Value::Range declared = kernel[side].items();
    for (std::size_t index = 0; index < declared.size(); ++index) {
      if (has_param(declared[index], "dynamic")) op.make_list((*tensors)[index]);
    }
  }
}

Value narrowed(Value kernel, const Operator& op, const Value& values) {
  const std::size_t position = Signatures(op, kernel, values).position();
  for (const auto& [side, tensors] : {std::pair("inputs", &op.inputs), std::pair("outputs", &op.outputs)}) {
    Value operands = Value::list({});
    for (const Tensor& tensor : *tensors) {
      Value operand = Value::map({});
      for (const Value& field : kernel[side].items()[operands.items().size()].fields()) {
        const bool outlasts_absence = same_key(field.key(), "name") || same_key(field.key(), "param");
        if (!field.items().empty() && (outlasts_absence || !tensor.dtype.empty()))
          operand.set(field.key(), at_position(field, position));
      }
      operands.push_back(std::move(operand));
    }
    kernel = overlay_kernel(kernel, Value::map({{side, operands}}));
  }
  return kernel;
}

}  // namespace kiln
