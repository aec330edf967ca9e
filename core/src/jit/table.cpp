#include "jit/table.h"

#include <sys/sysinfo.h>

#include <utility>

#include "support/waiting.h"

namespace kiln {
namespace {

/// A power of two, so that choosing a view takes no division.
std::size_t view_count() {
  std::size_t count = 1;
  while (count < static_cast<std::size_t>(::get_nprocs_conf())) count *= 2;
  return count;
}

/// The same module under a new reference count, in a cache line of its own.
SharedModule counted_apart(const SharedModule& module) {
  struct alignas(64) Holder {
    SharedModule module;
  };
  return {std::make_shared<Holder>(Holder{module}), module.get()};
}

}  // namespace

ModuleTable::Activity::Activity() : views(view_count()) {}

SharedModule ModuleTable::add_to_view(const Digest& key, View& view) {
  const ForkSafeLock lock(mutex_);
  const auto slot = slots_.find(key);
  if (slot == slots_.end() || !slot->second.fresh) return {};
  View::Item item{counted_apart(slot->second.module), true};
  const std::lock_guard view_lock(view.mutex);
  return view.items.emplace(key, std::move(item)).first->second.module;
}

FoundModule ModuleTable::find_or_make(const Digest& key, const Demand& demand, const Make& make) {
  for (;;) {
    ModuleOutcome outcome = join_or_make(key, demand, make);
    const Error* error = std::get_if<Error>(&outcome);
    if (error == nullptr) return std::get<FoundModule>(std::move(outcome));
    // When another caller gives up, this one takes the work over.
    if (error->kind() != ErrorKind::cancelled || demand.cancellation.requested()) throw *error;
  }
}

ModuleOutcome ModuleTable::join_or_make(const Digest& key, const Demand& demand, const Make& make) {
  std::optional<ForkSafeLock> lock(std::in_place, mutex_);
  const auto slot = slots_.find(key);
  if (slot != slots_.end() && slot->second.fresh) return FoundModule{slot->second.module};
  if (const auto found = activity_->in_progress.find(key); found != activity_->in_progress.end()) {
    const Work other = found->second;
    lock.reset();
    do {
      throw_if_cancelled(demand.cancellation);
      if (demand.priority->is_awaited) other.priority->is_awaited = true;
    } while (other.outcome.wait_for(kPollInterval) != std::future_status::ready);
    return other.outcome.get();
  }
  std::promise<ModuleOutcome> promise;
  activity_->in_progress.emplace(key, Work{promise.get_future(), demand.priority});
  const std::size_t refreshes = refreshes_;
  const SharedModule earlier = slot != slots_.end() ? slot->second.module : nullptr;
  lock.reset();

  ModuleOutcome outcome;
  try {
    outcome = make(earlier);
  } catch (const Error& error) {
    outcome = error;
  }

  SharedModule
      displaced;  // Unloading runs the library's destructors, so it waits until the lock is released.
  lock.emplace(mutex_);
  if (refreshes == refreshes_) {
    activity_->in_progress.erase(key);
    if (const FoundModule* made = std::get_if<FoundModule>(&outcome)) displaced = keep(key, made->module);
  }
  lock.reset();
  promise.set_value(outcome);
  return outcome;
}

/// Returns the module that had to make room.
SharedModule ModuleTable::keep(const Digest& key, SharedModule module) {
  if (capacity_ == 0) return {};
  if (const auto slot = slots_.find(key); slot != slots_.end())
    return std::exchange(slot->second, Slot{std::move(module), true}).module;
  SharedModule evicted = slots_.size() == capacity_ ? evict() : nullptr;
  order_.push_back(key);
  slots_.emplace(key, Slot{std::move(module), true});
  return evicted;
}

bool ModuleTable::take_used_mark(const Digest& key) {
  bool used = false;
  for (View& view : activity_->views) {
    const std::lock_guard lock(view.mutex);
    const auto found = view.items.find(key);
    if (found != view.items.end() && std::exchange(found->second.used, false)) used = true;
  }
  return used;
}

/// Takes out the oldest module that has had no hit since it was last passed over.
SharedModule ModuleTable::evict() {
  for (std::size_t passes = order_.size(); passes != 0 && take_used_mark(order_.front()); --passes) {
    order_.push_back(order_.front());
    order_.pop_front();
  }
  const Digest key = order_.front();
  order_.pop_front();
  for (View& view : activity_->views) {
    const std::lock_guard lock(view.mutex);
    view.items.erase(key);
  }
  return std::move(slots_.extract(key).mapped().module);
}

void ModuleTable::refresh() {
  const ForkSafeLock lock(mutex_);
  ++refreshes_;
  activity_->in_progress.clear();
  for (auto& [key, slot] : slots_) slot.fresh = false;
  for (View& view : activity_->views) {
    const std::lock_guard view_lock(view.mutex);
    view.items.clear();
  }
}

}  // namespace kiln
