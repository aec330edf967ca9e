#pragma once

#include <string>
#include <vector>

#include "kiln/front_end.h"

namespace kiln::opc {

/// Field by field. The object's digest is left out, as the object is compared itself.
std::vector<FrontEnd::Difference> sidecar_differences(const std::string& own, const std::string& vendors);

/// By global symbols and by sections. There is a line whenever the bytes differ.
std::vector<FrontEnd::Difference> object_differences(const std::string& own, const std::string& vendors);

}  // namespace kiln::opc
