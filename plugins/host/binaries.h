#pragma once

#include <string>
#include <vector>

#include "kiln/toolchain.h"
#include "tensor/operands.h"

namespace kiln::host {

/// A kernel with one combination of operand types.
struct Binary {
  std::string name;
  Args macros;
};

std::vector<Binary> binaries_of(const Unit& unit, const Value& profile_values);

/// The name of one of a kernel's several binaries, such as "Cast_float32_int8".
std::string sibling_name(std::string kernel, const tensor::Operands& operands);

/// What follows a binary's name in that of its file. Throws for a bad `output_suffix`.
std::string library_suffix(const Value& profile_values);

/// A header that defines KILN_TILING(Type).
std::string tiling_header(const std::string& bytes);
/// A header that defines KILN_ARGUMENT_<position>(Type) for each argument that has bytes, and KILN_TILING for
/// the last. Throws if none has.
std::string constants_header(const std::vector<std::string>& arguments);

}  // namespace kiln::host
