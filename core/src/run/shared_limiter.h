#pragma once

#include <optional>

#include "run/machine_slots.h"
#include "run/slots.h"

namespace kiln {

/// Tells a launcher inside a tool what the kiln outside is doing.
inline constexpr const char* kOuterLauncherVariable = "KILN_OUTER_LAUNCHER";
/// The kiln outside holds a slot of the machine for this call; waiting for another could be for ever.
inline constexpr const char* kHoldsSlot = "admitted";

/// For one of a foreign build's calls that runs several processes: each needs room from make's jobserver,
/// and then on the machine.
class SharedLimiter final : public JobLimiter {
 public:
  /// A limit of 0 is taken from the machine.
  SharedLimiter(const Environment& environment, unsigned jobs, std::uint64_t memory_budget);

  std::unique_ptr<Slot> acquire(std::uint64_t memory, const Cancellation& cancellation) override;
  unsigned width() override;

 private:
  std::optional<MachineSlots> machine_;
  Slots own_;
};

}  // namespace kiln
