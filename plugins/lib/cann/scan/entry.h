#pragma once

#include <optional>
#include <string_view>

#include "cann/scan/discovery.h"
#include "cann/scan/pass.h"

namespace kiln::cann {

/// The function `name` outside all classes: its definition, or failing that its last declaration.
std::optional<Entry> find_entry(const Pass& pass, std::string_view name);

}  // namespace kiln::cann
