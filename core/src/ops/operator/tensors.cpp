#include "ops/operator/tensors.h"

#include <algorithm>

#include "support/text.h"

namespace kiln {

OwnedOperator::OwnedOperator(const Operator& op) : Operator(op) {
  for (std::vector<Tensor>* side : {&inputs, &outputs}) {
    for (Tensor& operand : *side) {
      if (!operand.is_list()) continue;
      if (operand.data == nullptr && operand.count() != 0) refuse(op, "a list that is not empty has no data");
      std::vector<Tensor>& list = lists_.emplace_back();
      for (std::size_t index = 0; index < operand.count(); ++index) {
        if (list.emplace_back(operand.item(index)).is_list()) refuse(op, "a list cannot hold another list");
      }
      operand = Tensor::list(list);
    }
  }
}

void OwnedOperator::make_list(Tensor& operand) {
  if (!operand.is_list()) operand = Tensor::list(lists_.emplace_back(1, operand));
}

void refuse(const Operator& op, const std::string& reason) {
  throw Error(ErrorKind::configuration, op.type + ": " + reason);
}

std::vector<const Tensor*> operands_of(const Operator& op) {
  std::vector<const Tensor*> operands;
  for (const std::vector<Tensor>* side : {&op.inputs, &op.outputs}) {
    for (const Tensor& operand : *side) operands.push_back(&operand);
  }
  return operands;
}

Operator without_lists(Operator op) {
  for (std::vector<Tensor>* side : {&op.inputs, &op.outputs}) {
    for (Tensor& operand : *side) {
      if (operand.is_list()) operand = operand.item(0);
    }
  }
  return op;
}

bool is_empty(const Tensor& tensor) {
  return tensor.dtype.empty() || std::count(tensor.shape.begin(), tensor.shape.end(), 0) != 0;
}

bool has_known_shapes(const std::vector<Tensor>& operands) {
  const std::vector<const Tensor*> tensors = tensors_of(operands);
  return std::all_of(tensors.begin(), tensors.end(), [](const Tensor* tensor) {
    return std::all_of(tensor->shape.begin(), tensor->shape.end(),
                       [](std::int64_t size) { return size >= 0; });
  });
}

bool has_nothing_to_compute(const Operator& op) {
  const std::vector<const Tensor*> outputs = tensors_of(op.outputs);
  return !op.outputs.empty() &&
         std::all_of(outputs.begin(), outputs.end(), [](const Tensor* tensor) { return is_empty(*tensor); });
}

std::size_t size_in_bytes(const Tensor& tensor, const Value& values) {
  if (is_empty(tensor)) return 0;
  // A row of the table ends with the width in bits.
  const Value& row = values.at("dtypes").at(tensor.dtype);
  std::size_t bits = parse_number(split(row.text(), " ").back()).value_or(0);
  if (bits == 0) row.fail("kiln needs the size of a tensor, but the profile gives this dtype no width");
  for (const std::int64_t size : tensor.shape) {
    if (__builtin_mul_overflow(bits, static_cast<std::size_t>(size), &bits))
      throw Error(ErrorKind::configuration, "no memory can hold the shape " + shape_text(tensor.shape));
  }
  return bits / 8 + (bits % 8 != 0 ? 1 : 0);
}

std::string shape_text(const std::vector<std::int64_t>& shape) {
  std::vector<std::string> sizes;
  sizes.reserve(shape.size());
  for (const std::int64_t size : shape) sizes.push_back(std::to_string(size));
  return "[" + join(sizes, ", ") + "]";
}

}  // namespace kiln
