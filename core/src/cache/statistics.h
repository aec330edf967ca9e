#pragma once

#include <cstdint>

#include "cache/store.h"

namespace kiln {

/// The cache's running totals, shared by every process that uses it.
struct Ledger {
  std::int64_t size = 0;  ///< An estimate, which each trim corrects.
  std::uint64_t hits = 0;
  std::uint64_t misses = 0;
  std::uint64_t uncacheable = 0;     ///< Ran, but the result could not be stored.
  std::uint64_t passed_through = 0;  ///< Launcher calls that ran untouched.

  template <typename Self, typename Io>
  static void fields(Self& self, Io& io) {
    io(self.size, self.hits, self.misses, self.uncacheable, self.passed_through);
  }
};

Ledger read_ledger(const Store& store);

/// Changes the totals under a lock, and returns them. They are only ever advisory, so it cannot fail.
Ledger update_ledger(const Store& store, const std::function<void(Ledger&)>& change);

/// Adds `counts` and the store's growth to the totals, then trims the cache if it is past its cap.
void settle(Store& store, const Ledger& counts);

}  // namespace kiln
