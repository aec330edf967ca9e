#pragma once

#include <cstdint>
#include <string>

namespace kiln {

/// What this process may use of the machine.
struct Resources {
  unsigned cpus = 1;
  std::uint64_t memory = 0;        ///< Bytes that are free now.
  std::uint64_t total_memory = 0;  ///< Bytes, whether free or not.
};

/// Follows the CPU affinity and the limits of each enclosing cgroup, version 1 or 2.
/// `root` is the folder that holds proc/ and sys/.
Resources available_resources(const std::string& root = "");

}  // namespace kiln
