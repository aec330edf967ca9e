#pragma once

#include <memory>

#include "exec/compile_strategy.h"
#include "pch/prefix_demand.h"

namespace kiln {

/// Makes compiles faster by parsing their common start once. Both arguments outlive the result.
std::unique_ptr<CompileStrategy> make_prefix_sharing(StepRunner& runner, PrefixDemand& demand);

}  // namespace kiln
