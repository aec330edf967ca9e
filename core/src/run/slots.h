#pragma once

#include <condition_variable>
#include <list>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "run/job_limiter.h"
#include "run/slot_policy.h"

namespace kiln {

class Jobserver;

/// Limits the processes of one kiln, first come first served, against a job count, a memory
/// budget and make's jobserver.
class Slots final : public JobLimiter {
 public:
  /// A limit of 0 is taken from the machine, once it is first needed.
  Slots(unsigned jobs, std::uint64_t memory_budget, const std::string& makeflags);
  ~Slots() override;

  /// Sets the job count unless the user gave one.
  void suggest_width(unsigned jobs);
  std::unique_ptr<Slot> acquire(std::uint64_t memory, const Cancellation& cancellation) override;
  unsigned width() override;

 private:
  class HeldSlot;

  void measure_machine();
  void return_spare_tokens();

  std::mutex mutex_;
  std::condition_variable changed_;
  unsigned jobs_;
  bool jobs_given_;
  std::uint64_t budget_;
  std::unique_ptr<Jobserver> jobserver_;
  std::vector<char> tokens_;
  std::list<const void*> queue_;
  SlotPolicy policy_;
};

}  // namespace kiln
