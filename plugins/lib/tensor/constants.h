#pragma once

#include <string>
#include <string_view>

namespace kiln::tensor {

/// `text` with each `marker` replaced by `bytes` as a brace list, such as `{0x01, 0xff}`. Throws if there is
/// no marker or no byte.
std::string bake_constant(std::string_view text, std::string_view marker, std::string_view bytes);

}  // namespace kiln::tensor
