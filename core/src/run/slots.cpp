#include "run/slots.h"

#include <algorithm>

#include "run/jobserver.h"
#include "run/resources.h"
#include "support/waiting.h"

namespace kiln {

class Slots::HeldSlot final : public JobLimiter::Slot {
 public:
  HeldSlot(Slots& slots, const Priority* priority) : slots_(slots), priority_(priority) {}

  ~HeldSlot() override {
    // It lapses, since the request may go on to wait for a result that a less urgent one is to make.
    constexpr std::chrono::milliseconds kReservation(500);
    const std::lock_guard lock(slots_.mutex_);
    if (index && priority_ != nullptr && priority_->is_awaited)
      slots_.reservations_[priority_] = std::chrono::steady_clock::now() + kReservation;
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

  bool is_awaited() const { return priority_ == nullptr || priority_->is_awaited; }
  /// The least goes first.
  auto rank() const { return std::pair(!is_awaited(), priority_ != nullptr ? priority_->since : since_); }

  std::optional<std::size_t> index;  ///< Nothing while it waits.

 private:
  Slots& slots_;
  const Priority* priority_;
  const std::chrono::steady_clock::time_point since_ = std::chrono::steady_clock::now();
};

Slots::ForRequest::~ForRequest() {
  const std::lock_guard lock(slots_.mutex_);
  if (slots_.reservations_.erase(&priority_) != 0) slots_.changed_.notify_all();
}

std::shared_ptr<void> Slots::ForRequest::need(std::uint64_t key) {
  std::unique_lock lock(slots_.mutex_);
  const auto need = slots_.needs_.emplace(key, &priority_);
  slots_.lend_priorities();
  lock.unlock();
  return {nullptr, [&slots = slots_, need](void*) {
            const std::lock_guard erasing(slots.mutex_);
            slots.needs_.erase(need);
          }};
}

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

void Slots::lend_priorities() {
  for (const auto& [key, lender] : needs_) {
    if (!lender->is_awaited) continue;
    for (auto [need, last] = needs_.equal_range(key); need != last; ++need) need->second->is_awaited = true;
  }
}

bool Slots::is_next(const HeldSlot& slot) const {
  const auto goes_before = [](const HeldSlot* a, const HeldSlot* b) { return a->rank() < b->rank(); };
  if (*std::min_element(queue_.begin(), queue_.end(), goes_before) != &slot) return false;
  if (slot.is_awaited()) return true;
  const auto holds = [now = std::chrono::steady_clock::now()](const auto& kept) { return now < kept.second; };
  const auto reserved = std::count_if(reservations_.begin(), reservations_.end(), holds);
  return policy_.taken() + static_cast<std::size_t>(reserved) < jobs_;
}

std::unique_ptr<JobLimiter::Slot> Slots::acquire(std::uint64_t memory, const Cancellation& cancellation) {
  return acquire_for(nullptr, memory, cancellation);
}

std::unique_ptr<JobLimiter::Slot> Slots::acquire_for(const Priority* priority, std::uint64_t memory,
                                                     const Cancellation& cancellation) {
  auto slot = std::make_unique<HeldSlot>(*this, priority);
  std::unique_lock lock(mutex_);
  measure_machine();
  reservations_.erase(priority);
  queue_.push_back(slot.get());
  for (;;) {
    throw_if_cancelled(cancellation);
    lend_priorities();
    if (!is_next(*slot) || !policy_.has_room(memory, jobs_, budget_, std::time(nullptr))) {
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
  queue_.remove(slot.get());
  slot->index = 0;
  while (*slot->index < policy_.slots.size() && policy_.slots[*slot->index].is_taken()) ++*slot->index;
  policy_.take(*slot->index, memory);
  return_spare_tokens();
  changed_.notify_all();
  return slot;
}

}  // namespace kiln
