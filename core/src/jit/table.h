#pragma once

#include <deque>
#include <functional>
#include <future>
#include <mutex>
#include <unordered_map>
#include <variant>
#include <vector>

#include "kiln/jit.h"
#include "support/digest.h"

namespace kiln {

/// The kernels in memory. Thread-safe, and no lock is held while one is made, loaded or unloaded.
///
/// Each CPU has its own view of the table, with its own lock and its own reference counts, so that hits
/// on different CPUs write to no common cache line.
class KernelTable {
 public:
  struct Loaded {
    Kernel kernel;
    Digest binary;
  };
  /// Is given what the key stood for before a refresh, if anything. Throws nothing but Error.
  using Make = std::function<Loaded(const Loaded& earlier)>;

  explicit KernelTable(std::size_t capacity);

  /// Empty if `key` must be made.
  Kernel find(const Digest& key);
  /// Calls `make`, unless the key is there by now or another thread is making it.
  Kernel find_or_make(const Digest& key, const Make& make);
  /// From now on nothing is found that was made, or begun, before.
  void refresh();

 private:
  struct alignas(64) View {
    struct Item {
      Kernel kernel;
      bool used = false;
    };
    std::mutex mutex;
    std::unordered_map<Digest, Item> items;
  };
  struct Slot {
    Loaded loaded;
    bool fresh = false;
  };
  using Outcome = std::variant<Kernel, Error>;

  Kernel add_to_view(const Digest& key, View& view);
  Outcome make_and_keep(const Digest& key, const Make& make, std::unique_lock<std::mutex>& lock);
  bool take_used_mark(const Digest& key);
  Loaded evict();

  const std::size_t capacity_;
  std::vector<View> views_;

  /// Guards the rest, and is taken before a view's. Views hold only what a fresh slot does.
  std::mutex mutex_;
  std::unordered_map<Digest, Slot> slots_;
  std::deque<Digest> order_;  ///< The keys of `slots_`, next to go first.
  std::unordered_map<Digest, std::shared_future<Outcome>> in_progress_;
  std::size_t refreshes_ = 0;
};

}  // namespace kiln
