#include "run/slots.h"

#include <algorithm>

#include "run/jobserver.h"
#include "run/resources.h"
#include "support/waiting.h"

namespace kiln {

class Slots::Seat final : public JobLimiter::Slot {
 public:
  Seat(Slots& slots, std::uint64_t memory) : memory(memory), slots_(slots) {}

  ~Seat() override {
    const std::lock_guard lock(slots_.mutex_);
    slots_.queue_.remove(this);
    slots_.running_.remove(this);
    slots_.return_spare_tokens();
    slots_.changed_.notify_all();
  }

  void measured(std::uint64_t peak_memory) override {
    const std::lock_guard lock(slots_.mutex_);
    slots_.largest_peak_ = std::max(slots_.largest_peak_, peak_memory);
  }

  bool killed() override {
    const std::lock_guard lock(slots_.mutex_);
    // The back-off lapses, or one kill would slow a long-lived host for ever.
    const auto now = std::chrono::steady_clock::now();
    const std::size_t half = std::max<std::size_t>(1, crowd / 2);
    slots_.backed_off_jobs_ = now < slots_.backed_off_until_ ? std::min(slots_.backed_off_jobs_, half) : half;
    slots_.backed_off_until_ = now + std::chrono::minutes(10);
    return crowd > 1;
  }

  const std::uint64_t memory;
  std::size_t crowd = 1;  ///< The most that ran at once while this one did.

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

std::uint64_t Slots::need(std::uint64_t memory) const {
  if (memory != 0) return memory;
  return largest_peak_ != 0 ? largest_peak_ : kGuessedMemory;
}

bool Slots::has_room(std::uint64_t memory) const {
  if (running_.empty()) return true;
  if (running_.size() >= jobs_) return false;
  if (running_.size() >= backed_off_jobs_ && std::chrono::steady_clock::now() < backed_off_until_)
    return false;
  std::uint64_t total = need(memory);
  for (const Seat* seat : running_) total += need(seat->memory);
  return total <= budget_;
}

void Slots::return_spare_tokens() {
  while (!tokens_.empty() && tokens_.size() >= running_.size()) {
    jobserver_->give_back(tokens_.back());
    tokens_.pop_back();
  }
}

std::unique_ptr<JobLimiter::Slot> Slots::acquire(std::uint64_t memory, const Cancellation& cancellation) {
  auto seat = std::make_unique<Seat>(*this, memory);
  std::unique_lock lock(mutex_);
  measure_machine();
  queue_.push_back(seat.get());
  for (;;) {
    throw_if_cancelled(cancellation);
    if (queue_.front() != seat.get() || !has_room(memory)) {
      return_spare_tokens();
      changed_.wait_for(lock, kPollInterval);
      continue;
    }
    if (!jobserver_ || tokens_.size() >= running_.size()) break;
    lock.unlock();
    const std::optional<char> token = jobserver_->take(kPollInterval);
    lock.lock();
    if (token) tokens_.push_back(*token);
  }
  queue_.pop_front();
  running_.push_back(seat.get());
  return_spare_tokens();
  for (Seat* other : running_) other->crowd = std::max(other->crowd, running_.size());
  changed_.notify_all();
  return seat;
}

}  // namespace kiln
