#include "jit/background.h"

#include <algorithm>

namespace kiln {

std::future<Kernel> Background::run(std::packaged_task<Kernel()> task) {
  // Job slots limit the compiles. There are more threads than slots so that a disk hit finds one free.
  const std::size_t most_threads = std::max(64U, 2 * std::thread::hardware_concurrency());
  std::future<Kernel> result = task.get_future();
  const std::lock_guard lock(mutex_);
  workers_.remove_if([](const std::future<void>& worker) {
    return worker.wait_for(std::chrono::seconds(0)) == std::future_status::ready;
  });
  try {
    if (running_ < most_threads) {
      workers_.push_back(std::async(std::launch::async, [this] { work(); }));
      ++running_;
    }
  } catch (const std::system_error& error) {
    if (running_ == 0) throw Error(ErrorKind::io, std::string("cannot start a thread: ") + error.what());
  }
  queue_.push_back(std::move(task));
  return result;
}

void Background::work() {
  for (;;) {
    std::unique_lock lock(mutex_);
    if (queue_.empty()) {
      --running_;
      return;
    }
    std::packaged_task<Kernel()> task = std::move(queue_.front());
    queue_.pop_front();
    lock.unlock();
    task();
  }
}

}  // namespace kiln
