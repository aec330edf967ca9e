#pragma once

#include "ascend/opc/context.h"

namespace kiln::opc {

/// Runs the operator's script for each entry and deterministic mode, as a cached step. Returns the answer of
/// run_script.py.
json run_operator_script(const Context& context, const std::string& folder);

}  // namespace kiln::opc
