#include "jit/table.h"

#include <sched.h>
#include <sys/sysinfo.h>

#include <utility>

namespace kiln {
namespace {

/// A power of two, so that choosing a view takes no division.
std::size_t view_count() {
  std::size_t count = 1;
  while (count < static_cast<std::size_t>(::get_nprocs_conf())) count *= 2;
  return count;
}

/// The same kernel under a new reference count, in a cache line of its own.
Kernel counted_apart(const Kernel& kernel) {
  struct alignas(64) Holder {
    Kernel kernel;
  };
  return Kernel(std::shared_ptr<void>(std::make_shared<Holder>(Holder{kernel}), kernel.address()));
}

}  // namespace

KernelTable::KernelTable(std::size_t capacity) : capacity_(capacity), views_(view_count()) {}

Kernel KernelTable::find(const Digest& key) {
  // If the thread moves to another CPU meanwhile, the lock still keeps it right.
  View& view = views_[static_cast<std::size_t>(::sched_getcpu()) & (views_.size() - 1)];
  {
    const std::lock_guard lock(view.mutex);
    if (const auto found = view.items.find(key); found != view.items.end()) {
      found->second.used = true;
      return found->second.kernel;
    }
  }
  return add_to_view(key, view);
}

Kernel KernelTable::add_to_view(const Digest& key, View& view) {
  const std::lock_guard lock(mutex_);
  const auto slot = slots_.find(key);
  if (slot == slots_.end() || !slot->second.fresh) return {};
  View::Item item{counted_apart(slot->second.loaded.kernel), true};
  const std::lock_guard view_lock(view.mutex);
  return view.items.emplace(key, std::move(item)).first->second.kernel;
}

Kernel KernelTable::find_or_make(const Digest& key, const Make& make) {
  std::unique_lock lock(mutex_);
  if (const auto slot = slots_.find(key); slot != slots_.end() && slot->second.fresh)
    return slot->second.loaded.kernel;
  Outcome outcome;
  if (const auto other = in_progress_.find(key); other != in_progress_.end()) {
    const std::shared_future<Outcome> future = other->second;
    lock.unlock();
    outcome = future.get();
  } else {
    outcome = make_and_keep(key, make, lock);
  }
  if (const Error* error = std::get_if<Error>(&outcome)) throw *error;
  return std::get<Kernel>(std::move(outcome));
}

/// Called with the lock held, and returns without it.
KernelTable::Outcome KernelTable::make_and_keep(const Digest& key, const Make& make,
                                                std::unique_lock<std::mutex>& lock) {
  std::promise<Outcome> promise;
  in_progress_.emplace(key, promise.get_future());
  const std::size_t refreshes = refreshes_;
  const auto stale = slots_.find(key);
  const Loaded earlier = stale != slots_.end() ? stale->second.loaded : Loaded();
  lock.unlock();

  Loaded loaded;
  Outcome outcome;
  try {
    loaded = make(earlier);
    outcome = loaded.kernel;
  } catch (const Error& error) {
    outcome = error;
  }

  Loaded displaced;  // Unloading runs the library's destructors, so it waits until the lock is released.
  lock.lock();
  if (refreshes == refreshes_) {
    in_progress_.erase(key);
    if (loaded.kernel && capacity_ != 0) {
      if (slots_.count(key) == 0) {
        if (slots_.size() == capacity_) displaced = evict();
        order_.push_back(key);
      }
      Slot& slot = slots_[key];
      std::swap(slot.loaded, loaded);
      slot.fresh = true;
    }
  }
  lock.unlock();
  promise.set_value(outcome);
  return outcome;
}

bool KernelTable::take_used_mark(const Digest& key) {
  bool used = false;
  for (View& view : views_) {
    const std::lock_guard lock(view.mutex);
    const auto found = view.items.find(key);
    if (found != view.items.end() && std::exchange(found->second.used, false)) used = true;
  }
  return used;
}

/// Takes out the oldest kernel that has had no hit since it was last passed over.
KernelTable::Loaded KernelTable::evict() {
  for (std::size_t passes = order_.size(); passes != 0 && take_used_mark(order_.front()); --passes) {
    order_.push_back(order_.front());
    order_.pop_front();
  }
  const Digest key = order_.front();
  order_.pop_front();
  for (View& view : views_) {
    const std::lock_guard lock(view.mutex);
    view.items.erase(key);
  }
  return std::move(slots_.extract(key).mapped().loaded);
}

void KernelTable::refresh() {
  const std::lock_guard lock(mutex_);
  ++refreshes_;
  in_progress_.clear();
  for (auto& [key, slot] : slots_) slot.fresh = false;
  for (View& view : views_) {
    const std::lock_guard view_lock(view.mutex);
    view.items.clear();
  }
}

}  // namespace kiln
