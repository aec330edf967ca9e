#pragma once

#include <memory>

#include "engine/platform.h"
#include "kiln/operator_plugin.h"

namespace kiln {

/// The SoC's OperatorPackages, or else its Packages in that shape.
std::unique_ptr<const OperatorPackages> open_operator_packages(const Platform& platform);

}  // namespace kiln
