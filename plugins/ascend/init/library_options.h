#pragma once

#include "ascend/init/context.h"

namespace kiln::cann {

/// The options of the `ascendc_library` that compiles `source` for direct launch; none if there is none.
/// Options that only may apply to it become doubts.
std::vector<std::string> read_library_options(const Context& context, const fs::path& source, Doubts& doubts);

}  // namespace kiln::cann
