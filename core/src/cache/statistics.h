#pragma once

#include <cstdint>

#include "cache/store.h"

namespace kiln {

/// The cache's running totals, shared by every process that uses it.
struct Statistics {
  std::int64_t size = 0;  ///< An estimate, which each trim corrects.
  std::uint64_t hits = 0;
  std::uint64_t misses = 0;
  std::uint64_t uncacheable = 0;     ///< Ran, but the result could not be stored.
  std::uint64_t passed_through = 0;  ///< Launcher calls that ran as they were given.

  template <typename Self, typename Io>
  static void fields(Self& self, Io& io) {
    io(self.size, self.hits, self.misses, self.uncacheable, self.passed_through);
  }
};

Statistics read_statistics(const Store& store);

/// Changes the totals under a lock, and returns them. They are only ever advisory, so it cannot fail.
Statistics update_statistics(const Store& store, const std::function<void(Statistics&)>& change);

/// Adds `counts` and the store's growth to the totals, then trims the cache if it is past its cap.
void add_counts_and_trim(Store& store, const Statistics& counts);

}  // namespace kiln
