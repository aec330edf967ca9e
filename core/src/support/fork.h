#pragma once

#include <atomic>
#include <functional>
#include <list>
#include <memory>
#include <mutex>

// A program that embeds kiln may fork at any moment. Its child has none of the other threads, so what they
// were changing must be either complete (ForkGuard) or left alone (PerProcess).

namespace kiln {

/// How many forks lie between the start of the program and this process.
extern std::atomic<unsigned> fork_depth;

/// Makes a fork by another thread wait. It is for short work that waits for no other thread. It may nest.
class ForkGuard {
 public:
  ForkGuard();
  ForkGuard(const ForkGuard&) = delete;
  ForkGuard& operator=(const ForkGuard&) = delete;
  ~ForkGuard();

 private:
  const unsigned depth_ = fork_depth;
};

/// Holds a mutex that a forked child must find free.
struct ForkSafeLock {
  explicit ForkSafeLock(std::mutex& mutex) : lock(mutex) {}

  ForkGuard guard;
  std::lock_guard<std::mutex> lock;
};

/// Runs an action in the child of each fork that happens while this lives.
class InForkedChild {
 public:
  explicit InForkedChild(std::function<void()> action);
  InForkedChild(const InForkedChild&) = delete;
  InForkedChild& operator=(const InForkedChild&) = delete;
  ~InForkedChild();

 private:
  const unsigned depth_ = fork_depth;
  std::list<std::function<void()>>::iterator place_;
};

/// A value that a forked child makes anew on first use. It never touches or destroys its parent's.
template <typename T>
class PerProcess {
 public:
  using Make = std::function<std::shared_ptr<T>()>;

  PerProcess() : PerProcess([] { return std::make_shared<T>(); }) {}
  explicit PerProcess(Make make) : make_(std::move(make)), current_(new Instance{make_()}) {}
  PerProcess(const PerProcess&) = delete;
  PerProcess& operator=(const PerProcess&) = delete;
  ~PerProcess() {
    if (const Instance* own = current_; own->depth == fork_depth) delete own;
  }

  const std::shared_ptr<T>& get() const {
    const Instance* instance = current_;
    return instance->depth == fork_depth ? instance->value : renew(instance);
  }
  T& operator*() const { return *get(); }
  T* operator->() const { return get().get(); }

 private:
  struct Instance {
    std::shared_ptr<T> value;
    unsigned depth = fork_depth;
  };

  const std::shared_ptr<T>& renew(const Instance* known) const {
    const auto* fresh = new Instance{make_()};
    if (current_.compare_exchange_strong(known, fresh)) return fresh->value;
    delete fresh;
    return known->value;
  }

  const Make make_;
  mutable std::atomic<const Instance*> current_;
};

}  // namespace kiln
