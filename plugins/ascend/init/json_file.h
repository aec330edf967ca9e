#pragma once

#include <string>
#include <string_view>

#include "kiln/value.h"

namespace kiln::cann {

/// JSON as a Value whose parts name `file` in their errors. Throws a configuration Error if it is not JSON.
Value read_json(std::string_view text, const std::string& file);

}  // namespace kiln::cann
