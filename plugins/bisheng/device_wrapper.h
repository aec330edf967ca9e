#pragma once

#include <string>
#include <vector>

#include "bisheng/dump.h"
#include "cann/generate/wrapper.h"
#include "cann/variants.h"

namespace kiln::cann {

/// Adds to `spec` the keys, and all that the chip, the release and the binary's settings decide. `line` is
/// one of those that will compile it.
void fit_to_device(WrapperSpec& spec, const Binary& binary, const Variants& variants, const Dump& dump,
                   const Args& line);

/// In the order in which the launch passes them.
std::vector<std::string> launch_parameter_names(const WrapperSpec& spec, const Binary& binary,
                                                const Entry& entry);

}  // namespace kiln::cann
