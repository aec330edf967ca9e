#pragma once

#include <condition_variable>
#include <list>
#include <map>
#include <mutex>
#include <set>
#include <string>

#include "pch/prefix_demand.h"
#include "pch/prefix_state.h"
#include "pch/shared_prefix.h"

namespace kiln {

/// The compiles that have the same flags, leading includes and variant macros.
struct PrefixGroup {
  PrefixState state = PrefixState::unproven;
  const SharedPrefix* prefix = nullptr;  ///< Set from `on_trial` on.
  Refusal refusal;                       ///< Why it has none to use.
};

/// The prefixes of one run, each made once for all the compiles that can share it. Thread-safe.
class PrefixGroups {
 public:
  PrefixGroups(StepRunner& runner, PrefixDemand& demand) : runner_(runner), demand_(demand) {}

  /// Counts the step and its siblings among those that want their prefix.
  void announce(const Step& step, const PrefixPlan& plan);
  /// Whether the step should make way for other work, as an earlier one is to get its prefix ready.
  bool should_wait(const Step& step, const PrefixPlan& plan);
  /// The step's group, after making its prefix if that pays. Goal::prove only checks that it could.
  PrefixGroup prepare(const Step& step, const PrefixPlan& plan, SharedPrefix::Goal goal);
  PrefixGroup current(const PrefixPlan& plan);
  /// Ends the group's trial, or its trust. Returns the group as it then is.
  PrefixGroup conclude(const PrefixPlan& plan, const std::optional<Refusal>& refusal);

 private:
  struct Group : PrefixGroup {
    bool looked_in_cache = false;
    bool has_maker = false;  ///< One of its compiles was let through to make the prefix.
  };

  /// The groups that differ only in their variant macros, and so may be able to use one prefix.
  struct Family {
    std::mutex mutex;
    bool being_made = false;  ///< One thread is making a prefix, and has `made` to itself.
    std::condition_variable maker_done;
    std::size_t went_ahead = 0;  ///< Compiles that did without it meanwhile.
    std::map<std::vector<std::string>, Group> groups;
    std::list<SharedPrefix> made;

    Group& group_of(const PrefixPlan& plan) { return groups[plan.group()]; }
  };

  Family& family_of(const PrefixPlan& plan);
  std::size_t processors();
  std::size_t may_go_ahead(const Step& step, const PrefixPlan& plan);
  bool pays(const Step& step, const PrefixPlan& plan);
  const SharedPrefix& make(Family& family, const Step& step, const PrefixPlan& plan, SharedPrefix::Goal goal);

  StepRunner& runner_;
  PrefixDemand& demand_;
  std::mutex mutex_;
  std::map<std::string, Family> families_;
  std::set<std::pair<const Prefix*, const Family*>> announced_;
  std::size_t processors_ = 0;
};

}  // namespace kiln
