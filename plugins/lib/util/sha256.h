#pragma once

#include <string>
#include <string_view>

namespace kiln::util {

/// In lower-case hexadecimal.
std::string sha256(std::string_view bytes);

}  // namespace kiln::util
