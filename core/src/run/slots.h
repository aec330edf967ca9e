#pragma once

#include <condition_variable>
#include <list>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "run/job_limiter.h"
#include "run/priority.h"
#include "run/slot_policy.h"

namespace kiln {

class Jobserver;

/// Limits the processes of one kiln against a job count, a memory budget and make's jobserver. One that is
/// asked for directly counts as awaited, and is served in its turn.
class Slots final : public JobLimiter {
 public:
  /// The same slots for one request, which has a priority. Both arguments outlive it.
  class ForRequest final : public JobLimiter {
   public:
    ForRequest(Slots& slots, Priority& priority) : slots_(slots), priority_(priority) {}
    ~ForRequest() override;

    std::unique_ptr<Slot> acquire(std::uint64_t memory, const Cancellation& cancellation) override {
      return slots_.acquire_for(&priority_, memory, cancellation);
    }
    std::shared_ptr<void> need(std::uint64_t key) override;
    unsigned width() override { return slots_.width(); }

   private:
    Slots& slots_;
    Priority& priority_;
  };

  /// A limit of 0 is taken from the machine, once it is first needed.
  Slots(unsigned jobs, std::uint64_t memory_budget, const std::string& makeflags);
  ~Slots() override;

  /// Sets the job count unless the user gave one.
  void suggest_width(unsigned jobs);
  std::unique_ptr<Slot> acquire(std::uint64_t memory, const Cancellation& cancellation) override;
  unsigned width() override;

 private:
  class HeldSlot;

  std::unique_ptr<Slot> acquire_for(const Priority* priority, std::uint64_t memory,
                                    const Cancellation& cancellation);
  void lend_priorities();
  bool is_next(const HeldSlot& slot) const;
  void measure_machine();
  void return_spare_tokens();

  std::mutex mutex_;
  std::condition_variable changed_;
  unsigned jobs_;
  bool jobs_given_;
  std::uint64_t budget_;
  std::unique_ptr<Jobserver> jobserver_;
  std::vector<char> tokens_;
  std::list<const HeldSlot*> queue_;
  /// Until when a slot is kept for each awaited request that is between two of its processes.
  std::map<const Priority*, std::chrono::steady_clock::time_point> reservations_;
  std::multimap<std::uint64_t, Priority*> needs_;
  SlotPolicy policy_;
};

}  // namespace kiln
