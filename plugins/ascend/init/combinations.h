#pragma once

#include <vector>

#include "ascend/init/op_def.h"

namespace kiln::cann {

/// The operands of `common` with `overrides` applied, and their choices written out as kiln.yaml wants
/// them: one name, or one for each combination. Throws a source Error if the lists do not fit together.
std::vector<OperandDef> list_combinations(const CoreConfig& common, const CoreConfig& overrides);

}  // namespace kiln::cann
