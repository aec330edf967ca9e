#pragma once

#include <string>

#include "kiln/operator_compiler.h"

// How an Operator meets the kernel that a project declares for it. Each function throws a configuration
// Error.

namespace kiln {

/// Checks the shapes, and spells the dtypes and formats as the profile's `values` do.
Operator normalized(Operator op, const Value& values);

bool is_empty(const Tensor& tensor);
bool has_known_shapes(const Operator& op);

/// Why `kernel` cannot serve `op`, which is normalized; empty if it can.
std::string mismatch(const Operator& op, const Value& kernel, const Value& values);

/// `kernel` with the operand types of `op` alone.
Value narrowed(Value kernel, const Operator& op);

/// The shapes of `op`, then its attributes in the order of `declared`, which is a kernel's `attrs`.
std::string standard_tiling(const Operator& op, const Value& declared);
/// Takes the outputs' shapes from standard tiling data that a kernel has written to.
void read_output_shapes(std::string_view tiling, Operator& op);

}  // namespace kiln
