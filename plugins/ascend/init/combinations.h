#pragma once

#include <vector>

#include "ascend/init/op_def.h"

namespace kiln::cann {

/// The operands of `common` with `overrides` applied.
std::vector<OperandDef> merge_operands(const CoreConfig& common, const CoreConfig& overrides);

/// `operands` with their choices written out as kiln.yaml wants them: one name, or one for each combination.
/// Throws a source Error if the lists do not fit together.
std::vector<OperandDef> list_combinations(std::vector<OperandDef> operands);

/// Gives each output of `listed` one initial value for each combination, where `declared` has one for each of
/// its dtypes. Throws a source Error if a dtype has none.
void list_init_values(std::vector<OperandDef> declared, std::vector<OperandDef>& listed);

/// Shortens a list of equal names to one.
void collapse(Choices& choices);

}  // namespace kiln::cann
