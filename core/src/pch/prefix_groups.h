#pragma once

#include <condition_variable>
#include <list>
#include <map>
#include <mutex>
#include <set>
#include <string>

#include "exec/run_context.h"
#include "pch/shared_prefix.h"

namespace kiln {

/// The prefixes of one run, each made once for all the compiles that can share it. Thread-safe.
class PrefixGroups {
 public:
  PrefixGroups(RunContext& context, SharedPrefix::Finish finish)
      : context_(context), finish_(std::move(finish)) {}

  /// Counts the step and its siblings among those that want their prefix.
  void announce(const Step& step, const PrefixPlan& plan);
  /// Whether the step should make way for other work, as an earlier one is to get its prefix ready.
  bool should_wait(const Step& step, const PrefixPlan& plan);
  /// Makes it if that pays, or with Goal::prove only checks that it could. Throws NoPrefix.
  const SharedPrefix& obtain(const Step& step, const PrefixPlan& plan, SharedPrefix::Goal goal);
  /// From now on `obtain` throws `refusal`.
  void give_up(const PrefixPlan& plan, const NoPrefix& refusal);

 private:
  struct Outcome {
    const SharedPrefix* prefix = nullptr;
    std::optional<NoPrefix> refusal;

    bool is_known() const { return prefix != nullptr || refusal; }
  };

  /// The compiles of a group that have the same variant macros.
  struct Members {
    Outcome outcome;
    bool looked_in_cache = false;
    bool has_maker = false;
  };

  struct Group {
    std::mutex mutex;
    bool being_made = false;  ///< One thread is making a prefix, and has `made` to itself.
    std::condition_variable maker_done;
    std::size_t went_ahead = 0;  ///< Compiles that did without it meanwhile.
    std::map<std::vector<std::string>, Members> members;
    std::list<SharedPrefix> made;
  };

  Group& group_of(const PrefixPlan& plan);
  PrefixDemand& demand() { return context_.prefix_demand != nullptr ? *context_.prefix_demand : own_demand_; }
  std::size_t processors();
  std::size_t may_go_ahead(const Step& step, const PrefixPlan& plan);
  bool pays(const Step& step, const PrefixPlan& plan);
  const SharedPrefix* find_equivalent(Group& group, const Step& step, const PrefixPlan& plan);
  const SharedPrefix* find_cached(Group& group, const Step& step, const PrefixPlan& plan);
  Outcome make(Group& group, const Step& step, const PrefixPlan& plan, SharedPrefix::Goal goal);

  RunContext& context_;
  SharedPrefix::Finish finish_;
  std::mutex mutex_;
  std::map<std::string, Group> groups_;
  std::set<std::pair<const Prefix*, const Group*>> announced_;
  PrefixDemand own_demand_;
  std::size_t processors_ = 0;
};

}  // namespace kiln
