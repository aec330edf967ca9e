#pragma once

#include <optional>
#include <string>

#include "cache/footprint_builder.h"
#include "exec/job_run.h"
#include "exec/tool_probe.h"

namespace kiln {

/// Works out, and later checks, the conditions beyond its key under which a job's result holds.
class EntryValidator {
 public:
  EntryValidator(RunContext& context, JobRunner& runner, ToolProbe& probe)
      : context_(context), runner_(runner), probe_(probe) {}

  /// Fills in the conditions of `entry` for a job that just made `outputs`. Throws Uncacheable.
  void record(const Step& step, const JobRun& run, const std::vector<std::string>& outputs, Entry& entry);

  /// The first condition of `entry` that does not hold, in words; nothing if all do.
  /// `need_inputs` is called before a check that reads the step's inputs.
  std::optional<std::string> first_unmet(const Step& step, const Entry& entry,
                                         const std::function<void()>& need_inputs);

 private:
  void add_sources(const Step& step, const JobRun& run, FootprintBuilder& builder, Entry& entry) const;
  Digest preprocessed_digest(const Step& step) const;

  RunContext& context_;
  JobRunner& runner_;
  ToolProbe& probe_;
  SourceScans scans_;
  /// The variants of a kernel share one footprint, so it is checked once for all.
  OnceMap<std::string, std::optional<std::string>> verdicts_;
};

}  // namespace kiln
