#pragma once

#include <optional>
#include <string>
#include <vector>

#include "kiln/environment.h"

namespace kiln {

/// Lists the tools that kiln has handed this call to. One of them may be a script that runs kiln again.
inline constexpr const char* kHandedToVariable = "KILN_HANDED_TO";

/// The first program on PATH with one of `names` that is not kiln, and that has not had this call already.
std::optional<std::string> find_other_tool(const std::vector<std::string>& names,
                                           const Environment& environment);

/// For a call that is handed to `program`. That tool may look for itself on PATH to find its own files, so
/// the folder of `kiln wrap` is taken off.
Environment environment_for_other_tool(const std::string& program, Environment environment);

}  // namespace kiln
