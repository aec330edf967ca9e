#include "run/job_limiter.h"

namespace kiln {

std::unique_ptr<JobLimiter::Slot> run_in_slot(JobLimiter& limiter, std::uint64_t memory,
                                              const Cancellation& cancellation,
                                              const std::function<Ending()>& run) {
  for (int lone_kills = 0;;) {
    std::unique_ptr<JobLimiter::Slot> slot = limiter.acquire(memory, cancellation);
    const Ending ending = run();
    slot->measured(ending.peak_memory);
    if (!ending.was_killed) return slot;
    // Even alone it gets a second chance, as the memory may have gone to another program.
    if (!slot->killed()) ++lone_kills;
    if (lone_kills == 2 || !ending.may_repeat) return slot;
  }
}

}  // namespace kiln
