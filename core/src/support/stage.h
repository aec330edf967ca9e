#pragma once

#include <array>
#include <string_view>

#include "kiln/toolchain.h"

namespace kiln {

inline std::string_view to_string(Stage stage) {
  constexpr std::array<std::string_view, 6> kNames = {"discover", "generate", "compile",
                                                      "merge",    "link",     "describe"};
  return kNames.at(static_cast<std::size_t>(stage));
}

}  // namespace kiln
