#pragma once

#include <cstdint>
#include <vector>

#include "kiln/binary_registry.h"

namespace kiln {

/// Refuses what no runtime could launch.
void check_launch(const std::vector<Argument>& arguments, std::uint32_t blocks);

}  // namespace kiln
