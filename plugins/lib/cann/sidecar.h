#pragma once

#include <string>
#include <vector>

#include "cann/generate/dump_buffer.h"
#include "cann/variants.h"

namespace kiln::cann {

/// What the sidecar says of a binary, beyond what the Binary knows.
struct Description {
  Variants variants;
  /// The name of the only kernel; empty if the runtime picks one by its key.
  std::string kernel_name;
  /// All that the binary must define.
  std::vector<std::string> symbols;
  bool is_ascendc = true;
  bool marked_deterministic = false;  ///< By ENABLE_DETERMINISTIC().
  std::size_t entry_parameters = 0;   ///< But for the tiling.
  std::size_t address_parameters =
      0;  ///< Those of them that the launch passes a tensor or the workspace for.
  bool takes_tiling = false;
  std::size_t least_tiling_size = 0;
  bool uses_hard_sync = false;
  DumpBuffer dump;
  std::string file_suffix;  ///< Follows the binary's name in those of its files, but not in its symbols.
  /// The names of a relocatable binary's launch parameters.
  std::vector<std::string> launch_parameters;
};

/// Checks the symbols of `file`, then publishes it with its sidecar. The sizes of the tiling structs are read
/// from `measured`, which is the same binary before those sections were removed.
void publish_with_sidecar(Steps& steps, const Binary& binary, const Description& description,
                          const Path& file, const Path& measured);

}  // namespace kiln::cann
