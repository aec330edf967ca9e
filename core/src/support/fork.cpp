#include "support/fork.h"

#include <pthread.h>

#include <chrono>
#include <mutex>
#include <shared_mutex>
#include <utility>

namespace kiln {

std::atomic<unsigned> fork_depth{0};

namespace {

struct ForkState {
  std::shared_timed_mutex guards;
  bool guards_are_held = false;
  std::mutex mutex;  ///< Guards the rest.
  std::list<std::function<void()>> actions;
  /// Made before the fork. Under ThreadSanitizer, an allocation in the child can wait for ever for a lock
  /// that another thread held.
  std::unique_ptr<ForkState> for_child;
};

ForkState* start_watching_forks();

/// Never destroyed: other threads may still be working while the program exits.
ForkState* fork_state = start_watching_forks();

void before_fork() {
  // The limit is for a library whose constructor forks, and so would wait for its own guard.
  const bool is_held =
      fork_state->guards.try_lock_until(std::chrono::system_clock::now() + std::chrono::seconds(5));
  fork_state->mutex.lock();
  fork_state->guards_are_held = is_held;
  if (!fork_state->for_child) fork_state->for_child = std::make_unique<ForkState>();
}

void after_fork_in_parent() {
  if (fork_state->guards_are_held) fork_state->guards.unlock();
  fork_state->mutex.unlock();
}

void after_fork_in_child() {
  const ForkState* inherited = std::exchange(fork_state, fork_state->for_child.release());
  ++fork_depth;
  for (const std::function<void()>& action : inherited->actions) action();
}

ForkState* start_watching_forks() {
  auto* state = new ForkState;
  ::pthread_atfork(before_fork, after_fork_in_parent, after_fork_in_child);
  return state;
}

}  // namespace

ForkGuard::ForkGuard() {
  fork_state->guards.lock_shared();
}

ForkGuard::~ForkGuard() {
  if (depth_ == fork_depth) fork_state->guards.unlock_shared();
}

InForkedChild::InForkedChild(std::function<void()> action) {
  const std::lock_guard lock(fork_state->mutex);
  place_ = fork_state->actions.insert(fork_state->actions.end(), std::move(action));
}

InForkedChild::~InForkedChild() {
  if (depth_ != fork_depth) return;
  const std::lock_guard lock(fork_state->mutex);
  fork_state->actions.erase(place_);
}

}  // namespace kiln
