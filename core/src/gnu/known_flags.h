#pragma once

#include <string_view>

// The allow-list for GCC and Clang. Dialects add to it.

namespace kiln {

/// Whether a flag, with its value after a space, changes nothing but the object and the diagnostics,
/// and reads nothing but headers.
bool is_known_flag(std::string_view flag);

bool is_known_language(std::string_view language);
bool is_known_extension(std::string_view extension);

}  // namespace kiln
