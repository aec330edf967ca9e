#include "run/shared_limiter.h"

#include <algorithm>

namespace kiln {
namespace {

class SharedSlot final : public JobLimiter::Slot {
 public:
  SharedSlot(std::unique_ptr<Slot> own, std::unique_ptr<Slot> machine)
      : own_(std::move(own)), machine_(std::move(machine)) {}

  void measured(std::uint64_t peak_memory) override {
    own_->measured(peak_memory);
    machine_->measured(peak_memory);
  }
  bool killed() override { return machine_->killed(); }

 private:
  std::unique_ptr<Slot> own_;
  std::unique_ptr<Slot> machine_;
};

bool is_admitted(const Environment& environment) {
  return environment[kOuterLauncherVariable] == kHoldsSlot;
}

}  // namespace

SharedLimiter::SharedLimiter(const Environment& environment, unsigned jobs, std::uint64_t memory_budget)
    : own_(is_admitted(environment) ? 1 : jobs, memory_budget, environment["MAKEFLAGS"]) {
  if (!is_admitted(environment)) machine_.emplace(MachineSlots::file_for(environment), jobs, memory_budget);
}

std::unique_ptr<JobLimiter::Slot> SharedLimiter::acquire(std::uint64_t memory,
                                                         const Cancellation& cancellation) {
  std::unique_ptr<Slot> own = own_.acquire(memory, cancellation);
  if (!machine_) return own;
  return std::make_unique<SharedSlot>(std::move(own), machine_->acquire(memory, cancellation));
}

unsigned SharedLimiter::width() {
  return machine_ ? std::min(own_.width(), machine_->width()) : 1;
}

}  // namespace kiln
