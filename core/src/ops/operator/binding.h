#pragma once

#include <string>

#include "ops/operator/tensors.h"

// How an Operator meets the kernel that a project declares for it. Each function throws a configuration
// Error.

namespace kiln {

/// Checks the shapes, and spells the dtypes and formats as the profile's `values` do.
OwnedOperator normalized(const Operator& op, const Value& values);

/// Refuses a list that no binary could serve, as it is empty or mixes types.
void check_lists(const Operator& op);

/// Why `kernel` cannot serve `op`, which is normalized; empty if it can.
std::string mismatch(const Operator& op, const Value& kernel, const Value& values);

/// Makes a list of each tensor that stands for a `dynamic` operand of `kernel`, which can serve `op`.
void complete_lists(OwnedOperator& op, const Value& kernel);

/// `kernel`, which can serve `op`, with the operand types of `op` alone.
Value narrowed(Value kernel, const Operator& op, const Value& values);

}  // namespace kiln
