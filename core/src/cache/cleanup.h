#pragma once

#include <cstdint>

#include "cache/store.h"

// Passes over the whole cache. All are safe beside running builds, to which a vanished file is a miss.

namespace kiln {

struct Usage {
  std::uint64_t size = 0;
  std::uint64_t entries = 0;
};

Usage measure(const Store& store);

/// Removes the least recently used results until at most `size` bytes are left. Returns what is left.
/// `slack` more bytes may stay in new files that running builds have yet to name in a manifest.
Usage trim(const Store& store, std::uint64_t size, std::uint64_t slack = 0);

struct Verification {
  std::uint64_t checked = 0;
  std::uint64_t damaged = 0;
};

/// Checks every file against its checksum, and removes those that fail.
Verification verify(const Store& store);

}  // namespace kiln
