#pragma once

#include <string>

#include "kiln/environment.h"
#include "run/job_limiter.h"

namespace kiln {

/// Limits the processes of all who name one file, against a job count and a memory budget. A slot is
/// a lock on a byte of that file, so none outlives its owner. If the file is of no use, all may run.
class MachineSlots final : public JobLimiter {
 public:
  /// A limit of 0 is taken from the machine.
  MachineSlots(std::string file, unsigned jobs, std::uint64_t memory_budget)
      : file_(std::move(file)), jobs_(jobs), budget_(memory_budget) {}

  /// The file that KILN_SLOTS_FILE names, or else the one that this user's launchers share.
  static std::string file_for(const Environment& environment);

  std::unique_ptr<Slot> acquire(std::uint64_t memory, const Cancellation& cancellation) override;
  unsigned width() override;

 private:
  std::string file_;
  unsigned jobs_;
  std::uint64_t budget_;
};

}  // namespace kiln
