#pragma once

#include "ascend/opc/context.h"

namespace kiln::opc {

/// Asks the host's libraries for the structs of `op_type` and of its `keys`, in a cached step. If they have
/// none, `next` gets none.
void ask_for_host_tiling(Steps& steps, const Context& context, const std::string& op_type,
                         const std::string& entry, const std::vector<cann::TilingKey>& keys,
                         cann::ScriptCall::WithHostTiling next);

}  // namespace kiln::opc
