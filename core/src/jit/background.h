#pragma once

#include <deque>
#include <future>
#include <list>
#include <mutex>

#include "kiln/jit.h"

namespace kiln {

/// Runs asynchronous requests on threads that exist only while there are some. Thread-safe.
class Background {
 public:
  Background() = default;
  Background(const Background&) = delete;
  Background& operator=(const Background&) = delete;
  /// Waits for all of them.
  ~Background() { workers_.clear(); }

  std::future<Kernel> run(std::packaged_task<Kernel()> task);

 private:
  void work();

  std::mutex mutex_;
  std::deque<std::packaged_task<Kernel()>> queue_;
  std::size_t running_ = 0;
  std::list<std::future<void>> workers_;
};

}  // namespace kiln
