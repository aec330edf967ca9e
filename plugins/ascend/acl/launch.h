#pragma once

#include <cstdint>
#include <vector>

#include "ascend/acl/library.h"
#include "kiln/binary_registry.h"

namespace kiln::acl {

struct LaunchSettings {
  /// How a chip's extra vector cores take part.
  enum class VectorCores {
    idle,
    own_blocks,     ///< Each runs one block of the kernel's vector half.
    shared_blocks,  ///< They take their share of the kernel's blocks.
  };

  /// `values` are the profile's. `attributes` are those of OperatorRuntime::launch.
  LaunchSettings(const Value& values, const Value& attributes);

  bool has_extra_vector_cores = false;
  VectorCores vector_cores = VectorCores::idle;
  std::uint32_t schedule_mode = 0;
  std::uint32_t local_memory_size = 0;
};

/// Queues a kernel. It waits for it only if host memory had to be copied, or if it runs on two streams.
void launch(const Api& api, void* function, const std::vector<Argument>& arguments, std::uint32_t blocks,
            void* stream, const LaunchSettings& settings);

}  // namespace kiln::acl
