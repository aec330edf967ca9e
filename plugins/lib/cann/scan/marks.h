#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "cann/scan/discovery.h"
#include "cann/scan/pass.h"

namespace kiln::cann {

/// A REGISTER_TILING_FOR_TILINGKEY.
struct StructRule {
  std::string tiling_struct;
  std::string condition;
  Location where;
  Names names;  ///< What names mean there. Valid as long as the pass is.
};

/// What the toolkit's macros leave in the operator's text, but for template keys.
struct Marks {
  /// Its keys are those of TILING_KEY_IS and TILING_KEY_LIST, as yet without types or structs.
  Discovery found;
  std::map<std::uint64_t, std::size_t> key_positions;
  std::map<std::uint64_t, DeclaredType> key_types;
  std::vector<StructRule> struct_rules;
};

/// Adds the marks of one pass. With `keys_are_declared`, a key that cannot be evaluated is passed over.
void read_marks(Pass& pass, bool keys_are_declared, Marks& marks);

}  // namespace kiln::cann
