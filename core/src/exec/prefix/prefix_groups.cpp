#include "exec/prefix/prefix_groups.h"

#include <thread>

#include "exec/resources.h"

namespace kiln {

using Goal = SharedPrefix::Goal;

PrefixGroups::Group& PrefixGroups::group_of(const PrefixPlan& plan) {
  const std::lock_guard lock(mutex_);
  return groups_[plan.identity()];
}

void PrefixGroups::announce(const Step& step, const PrefixPlan& plan) {
  const Prefix& wish = *step.job()->prefix;
  const Group& group = group_of(plan);
  const std::lock_guard lock(mutex_);
  if (announced_.emplace(&wish, &group).second) demand().add(Digest::of(plan.identity()), wish.variants);
}

std::size_t PrefixGroups::processors() const {
  return std::min(context_.admission.width(), available_resources().cpus);
}

/// Each idle processor has time for one plain compile while the prefix is made. With few variants,
/// that compile could be the last to finish.
std::size_t PrefixGroups::may_go_ahead(const Step& step) const {
  constexpr std::size_t kVariantsForEach = 16;
  return context_.verify ? 0 : std::min(processors() - 1, step.job()->prefix->variants / kVariantsForEach);
}

bool PrefixGroups::is_being_made(const Step& step, const PrefixPlan& plan) {
  const Group& group = group_of(plan);
  return group.being_made && group.went_ahead >= may_go_ahead(step);
}

bool PrefixGroups::pays(const Step& step, const PrefixPlan& plan) {
  if (!step.job()->prefix->header.empty()) return true;

  return demand().pays(Digest::of(plan.identity()), processors());
}

/// Kernels differ in their variant macros, as each renames its own entry. One can use
/// another's prefix if preprocessing both has the same effect, which is quicker than making its own.
const SharedPrefix* PrefixGroups::find_equivalent(Group& group, const Step& step, const PrefixPlan& plan) {
  if (group.made.empty()) return nullptr;
  const SharedPrefix own(step, plan, Goal::prove, finish_);
  for (const SharedPrefix& made : group.made) {
    if (made.header().body() == own.header().body() && made.effect() == own.effect()) return &made;
  }
  return nullptr;
}

const SharedPrefix* PrefixGroups::make(Group& group, const Step& step, const PrefixPlan& plan, Goal goal) {
  if (const SharedPrefix* equivalent = goal == Goal::build ? find_equivalent(group, step, plan) : nullptr)
    return equivalent;
  return &group.made.emplace_back(step, plan, goal, finish_);
}

const SharedPrefix& PrefixGroups::obtain(const Step& step, const PrefixPlan& plan, Goal goal) {
  announce(step, plan);
  Group& group = group_of(plan);
  std::unique_lock lock(group.mutex, std::try_to_lock);
  while (!lock && !group.being_made && !lock.try_lock())
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  if (!lock && group.went_ahead++ < may_go_ahead(step)) throw NoPrefix{};
  if (!lock) lock.lock();
  Members& members = group.members[plan.header().variant_macros];
  if (members.refusal) throw NoPrefix(*members.refusal);
  if (members.prefix != nullptr) return *members.prefix;

  if (!pays(step, plan)) {
    if (goal == Goal::prove || std::exchange(members.looked_in_cache, true)) throw NoPrefix{kTooFewUsers};
    return *(members.prefix = make(group, step, plan, Goal::reuse));
  }
  group.being_made = true;
  try {
    members.prefix = make(group, step, plan, goal);
  } catch (const NoPrefix& refusal) {
    members.refusal = refusal;
    if (step.job()->prefix->variants == 1) demand().refuse(Digest::of(plan.identity()));
  }
  group.being_made = false;
  if (members.refusal) throw NoPrefix(*members.refusal);
  return *members.prefix;
}

void PrefixGroups::give_up(const PrefixPlan& plan, const NoPrefix& refusal) {
  Group& group = group_of(plan);
  const std::lock_guard lock(group.mutex);
  group.members[plan.header().variant_macros].refusal = refusal;
}

}  // namespace kiln
