#pragma once

#include <mutex>
#include <optional>
#include <unordered_map>

namespace kiln {

/// Computes each key's value once, however many threads ask. Different keys do not wait for each other.
template <typename Key, typename T>
class OnceMap {
 public:
  /// If `compute` throws, the next caller tries again.
  template <typename Compute>
  const T& get(const Key& key, Compute compute) {
    std::unique_lock map_lock(mutex_);
    Slot& slot = slots_[key];
    map_lock.unlock();
    const std::lock_guard slot_lock(slot.mutex);
    if (!slot.value) slot.value.emplace(compute());
    return *slot.value;
  }

 private:
  struct Slot {
    std::mutex mutex;
    std::optional<T> value;
  };

  std::mutex mutex_;
  std::unordered_map<Key, Slot> slots_;
};

}  // namespace kiln
