#include "pch/prefix_groups.h"

#include <future>

#include "run/resources.h"

namespace kiln {

using Goal = SharedPrefix::Goal;

PrefixGroups::Group& PrefixGroups::group_of(const PrefixPlan& plan) {
  const std::lock_guard lock(mutex_);
  return groups_[plan.identity()];
}

void PrefixGroups::announce(const Step& step, const PrefixPlan& plan) {
  const Prefix& request = *step.job()->prefix;
  const Group& group = group_of(plan);
  const std::lock_guard lock(mutex_);
  if (announced_.emplace(&request, &group).second)
    demand().add(Digest::of(plan.identity()), request.variants);
}

std::size_t PrefixGroups::processors() {
  const std::lock_guard lock(mutex_);
  if (processors_ == 0) processors_ = std::min(context_.limiter.width(), available_resources().cpus);
  return processors_;
}

/// While the prefix is made, each idle processor has time for one plain compile, or two under GCC, which is
/// slow to write it. With few variants, such a compile could be the last to finish.
std::size_t PrefixGroups::may_go_ahead(const Step& step, const PrefixPlan& plan) {
  constexpr std::size_t kVariantsForEach = 16;
  const std::size_t have_time = (processors() - 1) * (plan.is_clang() ? 1 : 2);
  return context_.verify ? 0 : std::min(have_time, step.job()->prefix->variants / kVariantsForEach);
}

bool PrefixGroups::should_wait(const Step& step, const PrefixPlan& plan) {
  announce(step, plan);
  Group& group = group_of(plan);
  const std::lock_guard lock(group.mutex);
  Members& members = group.members[plan.header().variant_macros];
  if (members.outcome.is_known() || !pays(step, plan)) return false;
  return group.being_made || std::exchange(members.has_maker, true);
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
    if (made.header().body() == own.header().body() && made.effect() == own.effect() &&
        made.files_read() == own.files_read())
      return &made;
  }
  return nullptr;
}

const SharedPrefix* PrefixGroups::find_cached(Group& group, const Step& step, const PrefixPlan& plan) {
  try {
    return &group.made.emplace_back(step, plan, Goal::reuse, finish_);
  } catch (const NoPrefix&) {
    return nullptr;
  }
}

PrefixGroups::Outcome PrefixGroups::make(Group& group, const Step& step, const PrefixPlan& plan, Goal goal) {
  try {
    const SharedPrefix* equivalent = goal == Goal::build ? find_equivalent(group, step, plan) : nullptr;
    return {equivalent != nullptr ? equivalent : &group.made.emplace_back(step, plan, goal, finish_)};
  } catch (const NoPrefix& refusal) {
    if (step.job()->prefix->variants == 1) demand().refuse(Digest::of(plan.identity()));
    return {nullptr, refusal};
  }
}

const SharedPrefix& PrefixGroups::obtain(const Step& step, const PrefixPlan& plan, Goal goal) {
  announce(step, plan);
  Group& group = group_of(plan);
  std::unique_lock lock(group.mutex);
  Members& members = group.members[plan.header().variant_macros];
  Outcome& outcome = members.outcome;
  if (!outcome.is_known() && group.being_made && group.went_ahead++ < may_go_ahead(step, plan))
    throw NoPrefix{};
  group.maker_done.wait(lock, [&] { return outcome.is_known() || !group.being_made; });

  // The cache is quick, so no compile goes ahead without the prefix while it is asked.
  if (!outcome.is_known() && goal == Goal::build && !std::exchange(members.looked_in_cache, true))
    outcome.prefix = find_cached(group, step, plan);
  if (!outcome.is_known()) {
    if (!pays(step, plan)) throw NoPrefix{kTooFewUsers};
    group.being_made = true;
    lock.unlock();
    // The task holds any error back until those who wait have been released.
    std::packaged_task<Outcome()> making([&] { return make(group, step, plan, goal); });
    making();
    lock.lock();
    group.being_made = false;
    group.maker_done.notify_all();
    outcome = making.get_future().get();
  }
  if (outcome.refusal) throw NoPrefix(*outcome.refusal);
  return *outcome.prefix;
}

void PrefixGroups::give_up(const PrefixPlan& plan, const NoPrefix& refusal) {
  Group& group = group_of(plan);
  const std::lock_guard lock(group.mutex);
  group.members[plan.header().variant_macros].outcome.refusal = refusal;
}

}  // namespace kiln
