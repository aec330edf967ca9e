#pragma once

#include "cann/commands.h"
#include "cann/generate/dump_buffer.h"
#include "cann/kernel_source.h"
#include "cann/variants.h"

namespace kiln::cann {

/// How printf, assert and time stamps get out of a kernel.
struct Dump {
  DumpBuffer buffer;
  /// The toolkit's code must be told where the workspace is, and cannot take it from the launch's parameters.
  bool moves_workspace = false;
};

/// Decides that from what `source` was found to use, and tells the flag lists through `commands`. It may make
/// keys of `variants` mixed.
Dump plan_dump(const Binary& binary, const KernelSource& source, Commands& commands, Variants& variants,
               Steps& steps);

}  // namespace kiln::cann
