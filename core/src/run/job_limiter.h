#pragma once

#include <cstdint>
#include <functional>
#include <memory>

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
    /// Returns whether others ran beside this one, and if so lets fewer run from now on.
    virtual bool killed() = 0;
  };

  virtual ~JobLimiter() = default;
  /// Waits for room. `memory` is the process's peak when it last ran, or 0.
  virtual std::unique_ptr<Slot> acquire(std::uint64_t memory, const Cancellation& cancellation) = 0;
  /// Says that the caller makes or waits for the result `key`, for as long as it keeps what is returned. One
  /// that is awaited lends its place in the queue to the others.
  virtual std::shared_ptr<void> need(std::uint64_t /*key*/) { return nullptr; }
  /// The most processes that may run at once.
  virtual unsigned width() = 0;
};

/// How one run of a process ended.
struct Ending {
  std::uint64_t peak_memory = 0;
  bool was_killed = false;
  bool may_repeat = true;
};

/// Calls `run` in a slot, and again after a kill, until it has been killed twice with nothing beside it.
/// Returns the slot, still held.
std::unique_ptr<JobLimiter::Slot> run_in_slot(JobLimiter& limiter, std::uint64_t memory,
                                              const Cancellation& cancellation,
                                              const std::function<Ending()>& run);

}  // namespace kiln
