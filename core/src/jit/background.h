#pragma once

#include <functional>
#include <future>
#include <list>
#include <memory>
#include <mutex>
#include <optional>

#include "jit/module.h"

namespace kiln {

/// Runs asynchronous requests on threads that exist only while there are some. Thread-safe.
class Background {
 public:
  /// Throws nothing but Error.
  using Work = std::function<FoundModule(const Demand&)>;
  /// Is called once in each process: a forked child, which lacks the thread, is given a cancellation.
  using Deliver = std::function<void(const ModuleOutcome&)>;

  void run(const Demand& demand, Work work, Deliver deliver);
  /// Starts the request even if the threads are all taken.
  void hurry(const Demand& demand);
  /// Cancels every request, and waits for them.
  void stop();

 private:
  struct Task {
    Demand demand;
    Work work;
    Deliver deliver;
    std::optional<InForkedChild> abandon;
  };

  void add_thread();
  void work();

  std::mutex mutex_;
  std::list<Task> queued_;
  std::list<Task> running_;
  std::size_t threads_ = 0;
  std::list<std::future<void>> workers_;
  bool stopped_ = false;
};

}  // namespace kiln
