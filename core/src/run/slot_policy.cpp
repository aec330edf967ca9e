#include "run/slot_policy.h"

#include <algorithm>
#include <functional>

namespace kiln {
namespace {

/// What one build taught must not slow the next for ever.
template <typename T>
T if_recent(T lesson, std::time_t learnt, std::time_t now, T otherwise) {
  constexpr std::time_t kTenMinutes = 600;
  return lesson != 0 && learnt <= now && now - learnt < kTenMinutes ? lesson : otherwise;
}

}  // namespace

std::size_t SlotPolicy::taken() const {
  return static_cast<std::size_t>(std::count_if(slots.begin(), slots.end(), std::mem_fn(&SlotUse::is_taken)));
}

bool SlotPolicy::has_room(std::uint64_t memory, std::size_t jobs, std::uint64_t budget,
                          std::time_t now) const {
  if (taken() == 0) return true;
  if (taken() >= std::min(jobs, if_recent(backed_off_jobs_, backed_off_at_, now, jobs))) return false;
  const std::uint64_t guess = if_recent(recent_peak_, measured_at_, now, kGuessedMemory);
  std::uint64_t total = memory != 0 ? memory : guess;
  for (const SlotUse& use : slots) {
    if (use.is_taken()) total += use.memory != 0 ? use.memory : guess;
  }
  return total <= budget;
}

void SlotPolicy::take(std::size_t slot, std::uint64_t memory) {
  slots.resize(std::max(slots.size(), slot + 1));
  slots[slot] = {memory, 1};
  const std::size_t running = taken();
  for (SlotUse& use : slots) {
    if (use.is_taken()) use.peak_concurrency = std::max(use.peak_concurrency, running);
  }
}

void SlotPolicy::measured(std::uint64_t peak_memory, std::time_t now) {
  if (peak_memory == 0) return;
  // It fades, or one large compile would hold back the whole of a long build.
  const auto earlier = if_recent<std::uint64_t>(recent_peak_, measured_at_, now, 0);
  recent_peak_ = std::max(peak_memory, earlier - earlier / 16);
  measured_at_ = now;
}

bool SlotPolicy::killed(std::size_t slot, std::time_t now) {
  const std::size_t beside = slot < slots.size() ? slots[slot].peak_concurrency : 0;
  if (beside < 2) return false;
  backed_off_jobs_ = std::min(beside / 2, if_recent(backed_off_jobs_, backed_off_at_, now, beside));
  backed_off_at_ = now;
  return true;
}

}  // namespace kiln
