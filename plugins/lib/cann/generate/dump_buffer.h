#pragma once

#include <cstdint>

namespace kiln::cann {

/// Before CANN 9.1, the runtime puts a buffer before the workspace into which a kernel writes its messages.
struct DumpBuffer {
  std::uint64_t bytes = 0;  ///< 0 if there is none.
  bool prints = false;
  bool asserts = false;
  bool has_time_stamps = false;
  bool is_set_up_on_failure = false;  ///< By a failed assertion, and not at each launch.
  bool serves_simt = false;
  bool serves_both_cores = false;  ///< The kernel is mixed.
  bool is_relayed = false;         ///< Vector cores write what the keys that only have cube code dump.
};

}  // namespace kiln::cann
