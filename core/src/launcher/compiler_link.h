#pragma once

#include <string>
#include <string_view>

#include "kiln/environment.h"

namespace kiln {

/// Whether kiln, started under this name, is to stand in for a compiler: GCC, Clang or one of a dialect.
bool is_compiler_name(std::string_view name);

/// Whether `program` is a link to kiln or to ccache that has another name, such as gcc.
bool is_link_to_a_launcher(const std::string& program);

/// The first program of that name on PATH that is no such link. Throws a configuration Error if there is
/// none.
std::string compiler_behind(const std::string& link, const Environment& environment);

}  // namespace kiln
