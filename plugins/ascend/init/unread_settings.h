#pragma once

#include "ascend/init/context.h"

namespace kiln::cann {

/// Adds a doubt for each kernel command that may concern the operator, but that read_build_settings does not
/// read.
void name_unread_settings(Context& context, const fs::path& operator_folder, const std::string& op_type,
                          Doubts& doubts);

}  // namespace kiln::cann
