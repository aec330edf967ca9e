#pragma once

#include <cstdint>
#include <ctime>
#include <vector>

namespace kiln {

/// One slot, as the policy sees it.
struct SlotUse {
  std::uint64_t memory = 0;          ///< 0 if unknown.
  std::size_t peak_concurrency = 0;  ///< The most that ran at once while it was taken; 0 if it is free.

  bool is_taken() const { return peak_concurrency != 0; }

  template <typename Self, typename Io>
  static void fields(Self& self, Io& io) {
    io(self.memory, self.peak_concurrency);
  }
};

/// The rules by which processes share a machine. It reads no clock and takes no lock.
class SlotPolicy {
 public:
  /// What a process is taken to need before any was measured.
  static constexpr std::uint64_t kGuessedMemory = std::uint64_t{512} << 20;

  std::vector<SlotUse> slots;

  std::size_t taken() const;
  /// One process may always run.
  bool has_room(std::uint64_t memory, std::size_t jobs, std::uint64_t budget, std::time_t now) const;
  void take(std::size_t slot, std::uint64_t memory);
  void measured(std::uint64_t peak_memory, std::time_t now);
  /// As JobLimiter::Slot::killed.
  bool killed(std::size_t slot, std::time_t now);

  template <typename Self, typename Io>
  static void fields(Self& self, Io& io) {
    io(self.recent_peak_, self.measured_at_, self.backed_off_jobs_, self.backed_off_at_, self.slots);
  }

 private:
  std::uint64_t recent_peak_ = 0;
  std::time_t measured_at_ = 0;
  std::size_t backed_off_jobs_ = 0;
  std::time_t backed_off_at_ = 0;
};

}  // namespace kiln
