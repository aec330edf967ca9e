#pragma once

#include <string>
#include <vector>

#include "cann/generate/wrapper.h"
#include "cann/variants.h"

namespace kiln::cann {

/// Adds to `spec` the keys, and all that the chip and the binary's settings decide.
void fit_to_device(WrapperSpec& spec, const Binary& binary, const Variants& variants);

/// In the order in which the launch passes them.
std::vector<std::string> launch_parameter_names(const WrapperSpec& spec, const Binary& binary,
                                                const Entry& entry);

}  // namespace kiln::cann
