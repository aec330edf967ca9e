#include "pch/prefix_groups.h"

#include <algorithm>

#include <boost/scope_exit.hpp>

#include "run/resources.h"

namespace kiln {

namespace {

using Goal = SharedPrefix::Goal;

void adopt(PrefixGroup& group, const SharedPrefix& prefix) {
  group = {next_state(group.state, prefix.refusal() ? PrefixEvent::failed : PrefixEvent::made), &prefix,
           prefix.refusal().value_or(Refusal())};
}

}  // namespace

PrefixGroups::Family& PrefixGroups::family_of(const PrefixPlan& plan) {
  const std::lock_guard lock(mutex_);
  return families_[plan.identity()];
}

void PrefixGroups::announce(const Step& step, const PrefixPlan& plan) {
  const Prefix& request = *step.job()->prefix;
  const Family& family = family_of(plan);
  const std::lock_guard lock(mutex_);
  if (announced_.emplace(&request, &family).second)
    demand_.add(Digest::of(plan.identity()), request.variants);
}

std::size_t PrefixGroups::processors() {
  const std::lock_guard lock(mutex_);
  if (processors_ == 0) processors_ = std::min(runner_.context().limiter.width(), available_resources().cpus);
  return processors_;
}

/// While the prefix is made, each idle processor has time for one plain compile, or two under GCC, which is
/// slow to write it. With few variants, such a compile could be the last to finish.
std::size_t PrefixGroups::may_go_ahead(const Step& step, const PrefixPlan& plan) {
  constexpr std::size_t kVariantsForEach = 16;
  const std::size_t have_time = (processors() - 1) * (plan.is_clang() ? 1 : 2);
  return runner_.context().verify ? 0 : std::min(have_time, step.job()->prefix->variants / kVariantsForEach);
}

bool PrefixGroups::should_wait(const Step& step, const PrefixPlan& plan) {
  announce(step, plan);
  Family& family = family_of(plan);
  const std::lock_guard lock(family.mutex);
  Group& group = family.group_of(plan);
  if (group.state != PrefixState::unproven || !pays(step, plan)) return false;
  return family.being_made || std::exchange(group.has_maker, true);
}

bool PrefixGroups::pays(const Step& step, const PrefixPlan& plan) {
  if (!step.job()->prefix->header.empty()) return true;
  return demand_.pays(Digest::of(plan.identity()), processors());
}

/// Kernels differ in their variant macros, as each renames its own entry. One can use
/// another's prefix if preprocessing both has the same effect, which is quicker than making its own.
const SharedPrefix& PrefixGroups::make(Family& family, const Step& step, const PrefixPlan& plan, Goal goal) {
  const auto is_sound = [](const SharedPrefix& made) { return !made.refusal(); };
  if (goal == Goal::build && std::any_of(family.made.begin(), family.made.end(), is_sound)) {
    const SharedPrefix own(step, plan, Goal::prove, runner_);
    for (const SharedPrefix& made : family.made) {
      if (is_sound(own) && is_sound(made) && made.has_same_effect(own)) return made;
    }
  }
  return family.made.emplace_back(step, plan, goal, runner_);
}

PrefixGroup PrefixGroups::prepare(const Step& step, const PrefixPlan& plan, Goal goal) {
  announce(step, plan);
  Family& family = family_of(plan);
  std::unique_lock lock(family.mutex);
  Group& group = family.group_of(plan);
  const auto is_unproven = [&] { return group.state == PrefixState::unproven; };
  if (is_unproven() && family.being_made && family.went_ahead++ < may_go_ahead(step, plan)) return {};
  family.maker_done.wait(lock, [&] { return !is_unproven() || !family.being_made; });

  // The cache is quick, so no compile goes ahead without the prefix while it is asked.
  if (is_unproven() && goal == Goal::build && !std::exchange(group.looked_in_cache, true)) {
    const SharedPrefix& cached = family.made.emplace_back(step, plan, Goal::reuse, runner_);
    cached.refusal() ? family.made.pop_back() : adopt(group, cached);
  }
  if (!is_unproven()) return static_cast<const PrefixGroup&>(group);
  if (!pays(step, plan)) return {PrefixState::unproven, nullptr, {kTooFewUsers}};

  const SharedPrefix* made = nullptr;
  {
    family.being_made = true;
    lock.unlock();
    BOOST_SCOPE_EXIT_ALL(&) {
      lock.lock();
      family.being_made = false;
      family.maker_done.notify_all();
    };
    made = &make(family, step, plan, goal);
  }
  if (made->refusal() && step.job()->prefix->variants == 1) demand_.refuse(Digest::of(plan.identity()));
  adopt(group, *made);
  return static_cast<const PrefixGroup&>(group);
}

PrefixGroup PrefixGroups::current(const PrefixPlan& plan) {
  Family& family = family_of(plan);
  const std::lock_guard lock(family.mutex);
  return static_cast<const PrefixGroup&>(family.group_of(plan));
}

PrefixGroup PrefixGroups::conclude(const PrefixPlan& plan, const std::optional<Refusal>& refusal) {
  Family& family = family_of(plan);
  const std::lock_guard lock(family.mutex);
  PrefixGroup& group = family.group_of(plan);
  group.state = next_state(group.state, refusal ? PrefixEvent::failed : PrefixEvent::passed);
  if (refusal) group.refusal = *refusal;
  return group;
}

}  // namespace kiln
