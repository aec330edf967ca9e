#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace kiln {

// What would not come out the same through a precompiled header.

/// A macro that a header's text mentions, and whose value depends on which file is the main one.
std::optional<std::string> find_main_file_macro(std::string_view header);

/// Whether a #pragma that changes code is still in force at the end of preprocessed text.
bool leaves_a_pragma_in_force(std::string_view preprocessed);

}  // namespace kiln
