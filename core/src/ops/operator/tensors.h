#pragma once

#include <list>
#include <string>
#include <vector>

#include "kiln/operator_compiler.h"

// The tensors of an Operator, whose operands may be lists.

namespace kiln {

/// A copy of an Operator that shares no list with the original.
class OwnedOperator : public Operator {
 public:
  explicit OwnedOperator(const Operator& op);
  OwnedOperator(const OwnedOperator& other) : OwnedOperator(static_cast<const Operator&>(other)) {}
  OwnedOperator(OwnedOperator&&) = default;

  /// Turns one of its own operands into a list of one, unless it is a list.
  void make_list(Tensor& operand);

 private:
  std::list<std::vector<Tensor>> lists_;
};

[[noreturn]] void refuse(const Operator& op, const std::string& reason);

/// The tensors of `operands`, with each list's in its place.
template <typename Operands>
auto tensors_of(Operands& operands) {
  std::vector<decltype(operands.data())> tensors;
  for (auto& operand : operands) {
    for (std::size_t index = 0; index < operand.count(); ++index) tensors.push_back(&operand.item(index));
  }
  return tensors;
}

/// The inputs, then the outputs.
std::vector<const Tensor*> operands_of(const Operator& op);

/// `op` with each list, which is not empty, replaced by its first tensor.
Operator without_lists(Operator op);

bool is_empty(const Tensor& tensor);
bool has_known_shapes(const std::vector<Tensor>& operands);
bool has_nothing_to_compute(const Operator& op);

/// Of a normalized tensor whose shape is known. `values` are the profile's.
std::size_t size_in_bytes(const Tensor& tensor, const Value& values);

/// Such as "[2, -1]".
std::string shape_text(const std::vector<std::int64_t>& shape);

}  // namespace kiln
