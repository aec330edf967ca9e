#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "cann/scan/discovery.h"

namespace kiln::cann {

/// What the wrapper passes for one parameter of the entry function that the user wrote.
struct WrapperParameter {
  enum class Role {
    operand,  ///< A tensor's address; also the placeholder that a packaged binary keeps for an absent one.
    operand_list,  ///< A dynamic operand: the address of a list of tensors.
    absent,        ///< An optional operand that is left out. The launch skips it; the entry gets null.
    value,         ///< Anything else that the signature holds, passed through as it is.
    workspace,
    tiling,
  };

  Role role = Role::operand;
  std::string type = "GM_ADDR";
  /// For an operand list: the width of its elements. 0 if unknown, which leaves it out of the oom checks.
  std::uint32_t element_bits = 0;
};

/// For declared operands, inputs first: those, the workspace and the tiling.
std::vector<WrapperParameter> parameters_from_operands(std::vector<WrapperParameter> operands);

/// For a kernel that declares no operands. The last parameter is the tiling if it is named so or if
/// `has_tiling_struct`; the one before it is the workspace if it is named so. Either may be missing.
std::vector<WrapperParameter> parameters_from_signature(const std::vector<EntryParameter>& signature,
                                                        bool has_tiling_struct);

}  // namespace kiln::cann
