#pragma once

#include <functional>
#include <string>

#include "kiln/operator_plugin.h"

namespace kiln {

/// One run of an operator's kernel.
struct OperatorLaunch {
  const Operator& op;             ///< Normalized.
  Tiling& tiling;                 ///< With `op.refresh_shapes`, the kernel writes to its data.
  bool is_from_function = false;  ///< Otherwise the size of the workspace is not known.
  const OperatorConvention& convention;
  const Value& values;             ///< The profile's.
  const OperatorRuntime* runtime;  ///< Null if the plugin has none.
  void* stream = nullptr;
  std::function<void(const std::string&)> warn;
};

/// Prepares the outputs, the lists and the workspace, and queues `function`. If that took device memory, it
/// waits for the kernel and frees the memory.
void launch_operator(const OperatorLaunch& launch, const KernelFunction& function);

}  // namespace kiln
