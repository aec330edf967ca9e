#pragma once

#include <string>

#include "ops/operator/tensors.h"

// The two sources of tiling data that the core knows: the standard layout, and a registered function.

namespace kiln {

/// The shapes of `op`, then its attributes in the order of `declared`, which is a kernel's `attrs`.
std::string standard_tiling(const Operator& op, const Value& declared);
/// Takes the outputs' shapes from standard tiling data that a kernel has written to.
void read_output_shapes(std::string_view tiling, Operator& op);

/// Calls `function` on a copy of `op`, and takes from that the output shapes that were not known.
Tiling run_tiling_function(const TilingFunction& function, OwnedOperator& op, const Value& values);

/// Refuses a call that sets what a tiling function is about to give.
void check_left_to_function(const Operator& op);

}  // namespace kiln
