#pragma once

#include <sched.h>

#include <deque>
#include <functional>
#include <future>
#include <mutex>
#include <unordered_map>
#include <vector>

#include "jit/module.h"
#include "support/digest.h"

namespace kiln {

/// The modules in memory. Thread-safe, and no lock is held while one is made, loaded or unloaded. A forked
/// child keeps those that were there.
///
/// Each CPU has its own view of the table, with its own lock and its own reference counts, so that hits
/// on different CPUs write to no common cache line.
class ModuleTable {
 public:
  /// Is given what the key stood for before a refresh, if anything. Throws nothing but Error.
  using Make = std::function<FoundModule(const SharedModule& earlier)>;

  explicit ModuleTable(std::size_t capacity) : capacity_(capacity) {}

  /// What `take` makes of the module, or an empty result if `key` must be made.
  template <typename Take>
  auto find(const Digest& key, Take take) {
    // If the thread moves to another CPU meanwhile, the lock still keeps it right.
    std::vector<View>& views = activity_->views;
    View& view = views[static_cast<std::size_t>(::sched_getcpu()) & (views.size() - 1)];
    {
      const std::lock_guard lock(view.mutex);
      if (const auto found = view.items.find(key); found != view.items.end()) {
        found->second.used = true;
        return take(found->second.module);
      }
    }
    const SharedModule module = add_to_view(key, view);
    return module ? take(module) : decltype(take(module))();
  }
  /// Calls `make`, unless the key is there by now or another thread is making it.
  FoundModule find_or_make(const Digest& key, const Demand& demand, const Make& make);
  /// From now on nothing is found that was made, or begun, before.
  void refresh();

 private:
  struct alignas(64) View {
    struct Item {
      SharedModule module;
      bool used = false;
    };
    std::mutex mutex;
    std::unordered_map<Digest, Item> items;
  };
  struct Slot {
    SharedModule module;
    bool fresh = false;
  };
  struct Work {
    std::shared_future<ModuleOutcome> outcome;
    std::shared_ptr<Priority> priority;
  };
  /// What belongs to the threads of one process.
  struct Activity {
    Activity();

    std::vector<View> views;
    std::unordered_map<Digest, Work> in_progress;
  };

  SharedModule add_to_view(const Digest& key, View& view);
  ModuleOutcome join_or_make(const Digest& key, const Demand& demand, const Make& make);
  SharedModule keep(const Digest& key, SharedModule module);
  bool take_used_mark(const Digest& key);
  SharedModule evict();

  const std::size_t capacity_;
  PerProcess<Activity> activity_;

  /// Guards the rest and `in_progress`. It is taken after a ForkGuard, and before a view's. Views hold only
  /// what a fresh slot does.
  std::mutex mutex_;
  std::unordered_map<Digest, Slot> slots_;
  std::deque<Digest> order_;  ///< The keys of `slots_`, next to go first.
  std::size_t refreshes_ = 0;
};

}  // namespace kiln
