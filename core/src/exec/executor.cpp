#include "exec/executor.h"

#include <limits>

#include "exec/screen.h"

namespace kiln {
namespace {

constexpr std::uint64_t kAtOnce = std::numeric_limits<std::uint64_t>::max();

}  // namespace

bool Executor::Later::operator()(const Node* a, const Node* b) const {
  return a->priority != b->priority ? a->priority < b->priority : a->sequence > b->sequence;
}

Executor::Executor(RunContext& context, Listener& listener, bool keep_going)
    : context_(context), listener_(listener), keep_going_(keep_going), runner_(context) {}

Executor::~Executor() = default;

void Executor::start(const Scope& scope, Callback first) {
  Chain& chain = *chains_.emplace_back(std::make_unique<Chain>(scope));
  chain.after({}, std::move(first));
  release(chain, std::exchange(chain.added_, {}));
}

/// Puts what a callback added into the graph.
void Executor::release(Chain& chain, const std::vector<Node*>& nodes) {
  for (Node* node : nodes) {
    // Whatever can add steps goes first, so that the pool knows of the long ones early.
    const bool is_job = !node->callback && node->step.job() != nullptr;
    const std::uint64_t last_time = is_job ? context_.build_log.find(node->step.id).milliseconds : 0;
    node->priority = is_job && node->step.stage != Stage::discover ? last_time : kAtOnce;
    if (is_job && context_.screen != nullptr) context_.screen->expect(node->step, last_time);
  }
  const std::lock_guard lock(mutex_);
  if (chain.last_ != nullptr) chain.waiting_last_ = std::exchange(chain.last_, nullptr);
  chain.unfinished_ += nodes.size();
  for (Node* node : nodes) {
    node->sequence = sequence_++;
    if (!node->callback && !node->step.is_text()) ++steps_known_;
    for (Node* needed : node->needs) {
      if (needed->done) continue;
      needed->dependents.push_back(node);
      ++node->waiting;
    }
    if (node->waiting == 0) make_ready(*node);
  }
}

void Executor::make_ready(Node& node) {
  if (!node.callback) runner_.expect(node.step);
  ready_.push(&node);
}

void Executor::complete(Node& node) {
  node.done = true;
  for (Node* dependent : node.dependents) {
    if (--dependent->waiting == 0) make_ready(*dependent);
  }
  Chain& chain = *node.chain;
  if (--chain.unfinished_ != 0 || chain.waiting_last_ == nullptr) return;
  Node* last = std::exchange(chain.waiting_last_, nullptr);
  last->priority = kAtOnce;
  last->sequence = sequence_++;
  chain.unfinished_ = 1;
  ready_.push(last);
}

/// Called with the lock held. Threads start only when there is work for them.
void Executor::add_worker() {
  if (stopping_ || busy_ <= workers_.size() || workers_.size() + 1 >= context_.limiter.width()) return;
  try {
    workers_.emplace_back([this] { work(); });
  } catch (const std::system_error&) {
    // At the limit of threads, the ones that exist do the work.
  }
}

/// False if the node must be taken up again later.
bool Executor::process(Node& node) {
  Chain& chain = *node.chain;
  if (node.callback) {
    const std::lock_guard lock(chain.callback_mutex_);
    chain.added_.clear();
    node.callback(chain);
    release(chain, std::exchange(chain.added_, {}));
    return true;
  }
  Step& step = node.step;
  if (node.was_deferred || !runner_.replay(step)) {
    std::unique_lock lock(mutex_);
    if (!ready_.empty() || busy_ > 1) add_worker();
    lock.unlock();
    // Finding the width reads many of the kernel's files, which a build with nothing to do is spared.
    if (context_.screen != nullptr) context_.screen->set_width(context_.limiter.width());
    if (!node.was_deferred) step.on_start = [this, &step] { listener_.started(step); };
    if (!runner_.execute(step, node.was_deferred ? StepRunner::IfBusy::wait : StepRunner::IfBusy::give_up))
      return false;
  }
  if (step.is_text()) return true;
  std::unique_lock lock(mutex_);
  const std::size_t done = ++steps_done_;
  const std::size_t known = steps_known_;
  lock.unlock();
  listener_.finished(step, done, known);
  return true;
}

Executor::Node* Executor::take(std::unique_lock<std::mutex>& lock) {
  changed_.wait(lock, [&] { return stopping_ || !ready_.empty() || !deferred_.empty() || busy_ == 0; });
  stopping_ = stopping_ || context_.cancellation.requested() || (ready_.empty() && deferred_.empty());
  if (stopping_) {
    changed_.notify_all();
    return nullptr;
  }
  ++busy_;
  if (ready_.empty()) {
    Node* node = deferred_.front();
    deferred_.pop_front();
    return node;
  }
  Node* node = ready_.top();
  ready_.pop();
  // A hit takes microseconds, so only a long queue of them pays for a thread.
  constexpr std::size_t kHitsPerThread = 64;
  constexpr std::size_t kMostThreadsForHits = 4;
  if (ready_.size() > kHitsPerThread && workers_.size() + 1 < kMostThreadsForHits) add_worker();
  return node;
}

void Executor::work() {
  std::unique_lock lock(mutex_);
  while (Node* node = take(lock)) {
    lock.unlock();
    bool finished = false;
    bool failed = true;
    const auto report = [&](const Error& error) {
      if (error.kind() != ErrorKind::cancelled)
        listener_.failed(node->chain->scope_, node->callback ? nullptr : &node->step, error);
    };
    try {
      finished = process(*node);
      failed = false;
    } catch (const Error& error) {
      report(error);
    } catch (const std::exception& error) {
      report(Error(ErrorKind::io, error.what()));
    }
    lock.lock();
    if (finished) complete(*node);
    if (!finished && !failed) {
      node->was_deferred = true;
      deferred_.push_back(node);
    }
    stopping_ = stopping_ || (failed && !keep_going_);
    --busy_;
    changed_.notify_all();
  }
}

void Executor::run() {
  work();
  for (std::thread& worker : workers_) worker.join();
  workers_.clear();
  runner_.finish();
}

}  // namespace kiln
