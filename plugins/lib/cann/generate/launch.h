#pragma once

#include <string>
#include <vector>

#include "cann/generate/wrapper.h"

namespace kiln::cann {

/// A parameter of the symbols that the wrapper defines.
struct LaunchParameter {
  std::string type;
  std::string name;
};

std::vector<LaunchParameter> launch_parameters(const WrapperSpec& spec);

/// The statements that lead from the launch's parameters to the call of the user's entry. They depend on the
/// key through two macros: `KILN_ENTRY` is the function to call, and `KILN_TILING_STRUCT` its tiling struct,
/// if any.
std::string launch_statements(const WrapperSpec& spec);

}  // namespace kiln::cann
