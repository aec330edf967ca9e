#pragma once

#include <vector>

#include "ascend/init/op_def.h"
#include "kiln/toolchain.h"

namespace kiln::cann {

/// The operands for one SoC, as kiln.yaml wants them; none, with a doubt, if they cannot be told.
/// `binary_list` is that SoC's `*_binary.json`, and may be null like `profile`.
std::vector<OperandDef> draft_operands(const std::vector<OperandDef>& declared, const Value& binary_list,
                                       const Profile* profile, Doubts& doubts);

}  // namespace kiln::cann
