#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace kiln {

/// What a header does that would not come out the same through a precompiled header, in words.
std::optional<std::string> find_precompile_hazard(std::string_view text);

}  // namespace kiln
