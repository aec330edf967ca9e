#pragma once

#include <mutex>
#include <optional>
#include <set>
#include <string>

#include "exec/job_run.h"
#include "exec/step_key.h"
#include "exec/tool_probe.h"
#include "pch/prefix_groups.h"

namespace kiln {

/// Makes compiles faster by parsing their common start once. It is only a way of running a job:
/// the result is the plain command's, and is cached under that command. Thread-safe.
class PrefixSharing {
 public:
  PrefixSharing(RunContext& context, KeyWriter& keys, JobRunner& jobs, ToolProbe& probe,
                SharedPrefix::Finish finish)
      : context_(context), keys_(keys), jobs_(jobs), probe_(probe), groups_(context, std::move(finish)) {}

  /// Whether the step should make way for other work, as an earlier one is to get its prefix ready.
  bool should_wait(const Step& step);
  /// Runs a job, with its prefix if it can. Throws Error.
  JobRun run(const Step& step, std::uint64_t memory);
  /// For each step, whether a build from nothing would share its prefix and why not, in words.
  std::vector<std::string> forecast(const std::vector<const Step*>& steps);

 private:
  /// What is remembered of a compiler that is not known to handle precompiled headers.
  struct Verdict {
    std::string fault;  ///< Empty if it does.
    template <typename Self, typename Io>
    static void fields(Self& self, Io& io) {
      io(self.fault);
    }
  };

  PrefixPlan plan_for(const Step& step);
  JobRun run_shared(const Step& step, std::uint64_t memory, const PrefixPlan& plan);
  std::optional<JobRun> compile(const Step& step, std::uint64_t memory, const PrefixPlan& plan,
                                const SharedPrefix& prefix);
  bool may_reorder_definitions(const Step& step, const PrefixPlan& plan, const SharedPrefix& prefix) const;
  Digest verdict_name(const Step& step);
  std::optional<Verdict> verdict_on(const Step& step);
  void record(const Step& step, const Verdict& verdict);
  /// True the first time that `text` is said of the step's binary.
  bool explain(const Step& step, const std::string& text);

  RunContext& context_;
  KeyWriter& keys_;
  JobRunner& jobs_;
  ToolProbe& probe_;
  PrefixGroups groups_;
  std::mutex mutex_;

  std::map<std::string, Verdict> verdicts_;
  std::set<std::string> explained_;
  std::mutex trial_mutex_;
  std::set<const SharedPrefix*> cleared_;  ///< They need no trial, or have passed it.
};

}  // namespace kiln
