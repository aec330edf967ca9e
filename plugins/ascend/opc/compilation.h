#pragma once

#include <optional>

#include "ascend/opc/support_info.h"

namespace kiln::opc {

struct CompiledBinary {
  std::string object;
  json sidecar;
  std::vector<FrontEnd::File> kept;  ///< The intermediate files that were asked for, by their bare names.
};

/// Does what the script asked of compile_op in `call`. Nothing if --tiling_key names no key of the source.
/// `vector_core` is the switch of the operator information file.
std::optional<CompiledBinary> compile(const Context& context, const json& call, const SupportInfo& support,
                                      bool deterministic, bool vector_core);

}  // namespace kiln::opc
