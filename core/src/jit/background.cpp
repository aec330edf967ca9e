#include "jit/background.h"

#include <algorithm>

namespace kiln {

void Background::run(const Demand& demand, Work work, Deliver deliver) {
  // Job slots limit the compiles. There are more threads than slots so that a disk hit finds one free.
  const std::size_t most_threads = std::max(64U, 2 * std::thread::hardware_concurrency());
  const std::lock_guard lock(mutex_);
  if (threads_ < most_threads) add_thread();
  Task& task = queued_.emplace_back();
  task.demand = demand;
  task.work = std::move(work);
  task.deliver = std::move(deliver);
  task.abandon.emplace([&task] {
    task.deliver(
        Error(ErrorKind::cancelled, "the request was made before this process was forked; ask again"));
  });
}

void Background::hurry(const Demand& demand) {
  const std::lock_guard lock(mutex_);
  const auto task = std::find_if(queued_.begin(), queued_.end(),
                                 [&](const Task& one) { return one.demand.priority == demand.priority; });
  if (task == queued_.end() || stopped_) return;
  queued_.splice(queued_.begin(), queued_, task);
  add_thread();
}

void Background::stop() {
  std::unique_lock lock(mutex_);
  stopped_ = true;
  for (const std::list<Task>* tasks : {&queued_, &running_}) {
    for (const Task& task : *tasks) task.demand.cancellation.request();
  }
  const std::list<std::future<void>> workers = std::move(workers_);
  lock.unlock();
  for (const std::future<void>& worker : workers) worker.wait();
}

void Background::add_thread() {
  workers_.remove_if([](const std::future<void>& worker) {
    return worker.wait_for(std::chrono::seconds(0)) == std::future_status::ready;
  });
  try {
    workers_.push_back(std::async(std::launch::async, [this] { work(); }));
    ++threads_;
  } catch (const std::system_error& error) {
    if (threads_ == 0) throw Error(ErrorKind::io, std::string("cannot start a thread: ") + error.what());
  }
}

void Background::work() {
  std::unique_lock lock(mutex_);
  while (!queued_.empty()) {
    const auto task = queued_.begin();
    running_.splice(running_.end(), queued_, task);
    lock.unlock();
    ModuleOutcome outcome;
    try {
      outcome = task->work(task->demand);
    } catch (const Error& error) {
      outcome = error;
    }
    {
      const ForkGuard guard;
      task->abandon.reset();
      task->deliver(outcome);
    }
    // This may be the last reference to a library, whose destructors must not run under the lock.
    outcome = {};
    task->deliver = nullptr;
    lock.lock();
    running_.erase(task);
  }
  --threads_;
}

}  // namespace kiln
