#pragma once

#include <chrono>
#include <condition_variable>
#include <list>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "kiln/cancellation.h"

namespace kiln {

/// Decides when a process may start.
class JobLimiter {
 public:
  /// The right to run one process, held until it is destroyed.
  class Slot {
   public:
    virtual ~Slot() = default;
    virtual void measured(std::uint64_t peak_memory) = 0;
    /// Lets fewer run side by side from now on. Returns whether this one had company.
    virtual bool killed() = 0;
  };

  virtual ~JobLimiter() = default;
  /// Waits for room. `memory` is the process's peak when it last ran, or 0.
  virtual std::unique_ptr<Slot> acquire(std::uint64_t memory, const Cancellation& cancellation) = 0;
  /// The most processes that may run at once.
  virtual unsigned width() = 0;
};

class Jobserver;

/// Admits the processes of one kiln, first come first served, against a job count, a memory
/// budget and make's jobserver.
class Slots final : public JobLimiter {
 public:
  /// What a process that was never measured is taken to need.
  static constexpr std::uint64_t kGuessedMemory = std::uint64_t{512} << 20;

  /// A limit of 0 is taken from the machine, once it is first needed.
  Slots(unsigned jobs, std::uint64_t memory_budget, const std::string& makeflags);
  ~Slots() override;

  /// Sets the job count unless the user gave one.
  void suggest_width(unsigned jobs);
  std::unique_ptr<Slot> acquire(std::uint64_t memory, const Cancellation& cancellation) override;
  unsigned width() override;

 private:
  class Seat;

  void measure_machine();
  std::uint64_t need(std::uint64_t memory) const;
  bool has_room(std::uint64_t memory) const;
  void return_spare_tokens();

  std::mutex mutex_;
  std::condition_variable changed_;
  unsigned jobs_;
  bool jobs_given_;
  std::uint64_t budget_;
  std::unique_ptr<Jobserver> jobserver_;
  std::vector<char> tokens_;
  std::list<const void*> queue_;
  std::list<Seat*> running_;
  std::uint64_t largest_peak_ = 0;
  std::size_t backed_off_jobs_ = 0;
  std::chrono::steady_clock::time_point backed_off_until_;
};

}  // namespace kiln
