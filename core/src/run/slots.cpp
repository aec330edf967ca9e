#include "run/slots.h"

#include <algorithm>

#include "run/jobserver.h"
#include "run/resources.h"
#include "support/waiting.h"

namespace kiln {

class Slots::HeldSlot final : public JobLimiter::Slot {
 public:
  explicit HeldSlot(Slots& slots) : slots_(slots) {}

  ~HeldSlot() override {
    const std::lock_guard lock(slots_.mutex_);
    slots_.queue_.remove(this);
    if (index) slots_.policy_.slots[*index] = {};
    slots_.return_spare_tokens();
    slots_.changed_.notify_all();
  }

  void measured(std::uint64_t peak_memory) override {
    const std::lock_guard lock(slots_.mutex_);
    slots_.policy_.measured(peak_memory, std::time(nullptr));
  }

  bool killed() override {
    const std::lock_guard lock(slots_.mutex_);
    return slots_.policy_.killed(*index, std::time(nullptr));
  }

  std::optional<std::size_t> index;  ///< Nothing while it waits.

 private:
  Slots& slots_;
};

Slots::Slots(unsigned jobs, std::uint64_t memory_budget, const std::string& makeflags)
    : jobs_(jobs), jobs_given_(jobs != 0), budget_(memory_budget), jobserver_(Jobserver::connect(makeflags)) {
  if (jobs_ == 0 && jobserver_) jobs_ = jobserver_->size();
}

Slots::~Slots() = default;

void Slots::suggest_width(unsigned jobs) {
  const std::lock_guard lock(mutex_);
  if (!jobs_given_) jobs_ = jobs;
}

unsigned Slots::width() {
  const std::lock_guard lock(mutex_);
  measure_machine();
  return jobs_;
}

void Slots::measure_machine() {
  if (jobs_ != 0 && budget_ != 0) return;
  const Resources resources = available_resources();
  if (jobs_ == 0) jobs_ = resources.cpus;
  if (budget_ == 0) budget_ = std::max<std::uint64_t>(1, resources.memory / 10 * 9);
}

void Slots::return_spare_tokens() {
  while (!tokens_.empty() && tokens_.size() >= policy_.taken()) {
    jobserver_->give_back(tokens_.back());
    tokens_.pop_back();
  }
}

std::unique_ptr<JobLimiter::Slot> Slots::acquire(std::uint64_t memory, const Cancellation& cancellation) {
  auto slot = std::make_unique<HeldSlot>(*this);
  std::unique_lock lock(mutex_);
  measure_machine();
  queue_.push_back(slot.get());
  for (;;) {
    throw_if_cancelled(cancellation);
    if (queue_.front() != slot.get() || !policy_.has_room(memory, jobs_, budget_, std::time(nullptr))) {
      return_spare_tokens();
      changed_.wait_for(lock, kPollInterval);
      continue;
    }
    if (!jobserver_ || tokens_.size() >= policy_.taken()) break;
    lock.unlock();
    const std::optional<char> token = jobserver_->take(kPollInterval);
    lock.lock();
    if (token) tokens_.push_back(*token);
  }
  queue_.pop_front();
  slot->index = 0;
  while (*slot->index < policy_.slots.size() && policy_.slots[*slot->index].is_taken()) ++*slot->index;
  policy_.take(*slot->index, memory);
  return_spare_tokens();
  changed_.notify_all();
  return slot;
}

}  // namespace kiln
