#pragma once

#include <memory>
#include <optional>

#include "exec/run_context.h"
#include "support/failure.h"
#include "support/file.h"
#include "watch/record.h"

namespace kiln {

/// Thrown, with the reason, when a result is good but cannot be stored safely.
struct Uncacheable {
  std::string reason;
  bool lies_with_step = true;

  static Uncacheable for_want_of_a_cache() { return {"the cache cannot be written", false}; }
};

/// A job that failed for good.
class JobError : public Failure {
 public:
  JobError(const Failure& failure, ProcessResult process) : Failure(failure), process_(std::move(process)) {}

  const ProcessResult& process() const { return process_; }

 private:
  ProcessResult process_;
};

/// A job that succeeded. Its outputs still have their temporary names.
struct JobRun {
  std::unique_ptr<JobLimiter::Slot> slot;
  Args args;  ///< As they were in the attempt that worked.
  FileTime started = 0;
  std::vector<AtomicFile> outputs;
  ToolRecord record;
  bool ran_elsewhere = false;
  bool shows_final_names = false;  ///< The tool must be given its outputs' own names.
  /// If it used files that were prepared for it: what making them read.
  std::shared_ptr<const Footprint> prepared;

  std::string obstacle;  ///< Why it must not be cached; empty if nothing is known against that.
  StepResult result;
  Digest retry_policy;  ///< Set if it took a retry.
  int losses = 0;       ///< How often the runner lost it.
};

/// Runs jobs as processes, with their retries. It knows nothing of the cache.
class JobRunner {
 public:
  explicit JobRunner(RunContext& context) : context_(context) {}

  /// `memory` is the job's peak when it last ran, or 0. Throws JobError.
  JobRun run(const Step& step, std::uint64_t memory);

  /// One run of other arguments that should give the job's result; nothing if it fails.
  std::optional<JobRun> try_once(const Step& step, Args args, std::uint64_t memory);

  /// What the job's compiler prints for -E and `extra`; nothing if it fails.
  std::optional<std::string> preprocess(const Step& step, const Args& args, const Args& extra = {}) const;

 private:
  /// Runs `run.args` in a slot, and again after a kill. Nothing if that succeeds.
  std::optional<Diagnosis> attempt(const Step& step, std::uint64_t memory, JobRun& run,
                                   std::optional<RetryPolicy>& policy, ProcessResult& process);
  ProcessResult run_once(const Step& step, JobRun& run);

  [[noreturn]] void fail(const Step& step, const Diagnosis& diagnosis, const ProcessResult& process,
                         const std::string& tried) const;

  RunContext& context_;
};

}  // namespace kiln
