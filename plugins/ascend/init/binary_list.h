#pragma once

#include <string>
#include <vector>

#include "ascend/init/op_def.h"
#include "kiln/value.h"

namespace kiln::cann {

/// A `*_binary.json`, which lists the binaries that the vendor's build makes of an operator for one SoC.
struct BinaryList {
  /// The declared operands with the listed dtypes and formats. An absent one has neither.
  std::vector<OperandDef> operands;
  /// The keys that kiln.yaml cannot say.
  std::vector<std::string> lost_keys;
  /// Whether a binary serves more than its own combination, so that the list alone would leave some out.
  bool shares_binaries = false;
};

/// Throws a configuration Error if `document` is no such list, or does not fit the `declared` operands.
BinaryList read_binary_list(const Value& document, const std::vector<OperandDef>& declared);

}  // namespace kiln::cann
