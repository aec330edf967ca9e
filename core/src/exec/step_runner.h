#pragma once

#include <atomic>
#include <string>

#include "cache/statistics.h"
#include "exec/entry_validator.h"
#include "exec/job_run.h"
#include "exec/run_context.h"
#include "exec/shared_results.h"
#include "exec/step_key.h"
#include "pch/prefix_sharing.h"

namespace kiln {

/// Gets a step's result, from the cache or by running it. Its inputs' steps are already done. Thread-safe.
class StepRunner {
 public:
  explicit StepRunner(RunContext& context);

  /// Notes that a step is ready, so that a shared cache can be asked about many at once.
  void expect(const Step& step) { shared_.expect(step); }
  /// Finishes the step if the cache has its result. Outputs in the work folder are restored only if asked
  /// for.
  bool replay(Step& step, bool restore_outputs = false);

  enum class IfBusy { give_up, wait };
  /// Finishes the step, or throws Error. False if it gave up because another is making the same result.
  bool execute(Step& step, IfBusy if_busy);

  /// The bytes of a finished step's output. If the cache has lost them, the step runs again.
  std::string contents(Artifact& artifact);
  /// Makes `destination` a copy of an output. One that is already up to date is not touched.
  std::optional<AtomicFile> stage_copy(Artifact& artifact, const std::string& destination);

  /// For each step, whether it would share a prefix, in words; empty if it has none to share.
  std::vector<std::string> forecast_prefixes(const std::vector<const Step*>& steps);

  /// Saves what this run learnt, and keeps the cache under its cap.
  void finish();

 private:
  std::vector<Digest> input_digests(const Step& step, FileTable::Age age);
  std::string contents_locked(Artifact& artifact);
  std::optional<std::string> stored_contents(const Artifact& artifact);
  void restore(Artifact& artifact, const std::string& bytes) const;
  bool restore_stored(Artifact& artifact);
  void restore_inputs(const Step& step);
  bool use_stored(Step& step, const Manifest& manifest, const Digest& key, bool restore_outputs);
  bool use_shared(Step& step, const std::string& description, bool restore_outputs);
  bool execute_locked(Step& step, IfBusy if_busy);
  std::string reason_to_run(const Step& step, const std::string& description,
                            const std::optional<Manifest>& manifest);
  JobRun run(const Step& step, std::uint64_t memory);
  void run_and_store(Step& step, const std::string& description, const std::vector<Digest>& inputs,
                     std::uint64_t memory);
  void check_inputs_unchanged(const Step& step, const std::vector<Digest>& inputs, FileTime started);

  RunContext& context_;
  KeyWriter keys_;
  JobRunner jobs_;
  ToolProbe probe_;
  EntryValidator validator_;
  SharedResults shared_{context_, [this](const Step& step) {
                          return keys_.describe(step, input_digests(step, FileTable::Age::this_run));
                        }};
  PrefixSharing prefixes_;
  std::atomic<std::uint64_t> hits_{0};
  std::atomic<std::uint64_t> misses_{0};
  std::atomic<std::uint64_t> uncacheable_{0};
};

}  // namespace kiln
