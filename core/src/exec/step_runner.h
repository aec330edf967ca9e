#pragma once

#include <atomic>
#include <map>
#include <mutex>
#include <string>

#include "exec/compile_strategy.h"
#include "exec/earlier_builds.h"
#include "exec/twin_survey.h"
#include "exec/twins.h"

namespace kiln {

/// Gets a step's result, from the cache or by running it. Its inputs' steps are already done. Thread-safe.
class StepRunner {
 public:
  using Restore = ResultLookup::Restore;

  explicit StepRunner(RunContext& context);

  /// Notes that a step is ready, so that a shared cache can be asked about many at once.
  void expect(const Step& step) { shared_.expect(step); }
  /// Finishes the step if the cache has its result.
  bool replay(Step& step, Restore restore = Restore::what_is_published);

  enum class IfBusy { give_up, wait };
  /// Finishes the step, or throws Error. False if it gave up because another is making the same result.
  bool execute(Step& step, IfBusy if_busy);

  /// For each step, how a build from nothing would run it, in words; empty if just as it is written.
  std::vector<std::string> forecast(const std::vector<const Step*>& steps);

  /// Saves what this run learnt, and keeps the cache under its cap.
  void finish();

  RunContext& context() { return context_; }
  KeyWriter& keys() { return keys_; }
  JobRunner& jobs() { return jobs_; }

  Artifacts& artifacts() { return artifacts_; }

 private:
  /// A step whose first key has missed.
  struct Miss {
    std::string description;
    std::vector<Digest> inputs;
    std::string reason;
    std::optional<TokenKey> token_key;
  };

  bool has_strategy(const Step& step) const {
    return strategy_ && step.job() != nullptr && step.job()->prefix;
  }
  bool counted_as_hit(const Step& step, bool is_hit);
  bool execute_locked(Step& step, IfBusy if_busy);
  /// The same Miss as when the step last gave up, unless its key has changed since.
  std::optional<Miss> resume(const Step& step, const std::string& description);
  bool give_up(const Step& step, Miss miss);
  bool replay_by_tokens(Step& step, Miss& miss);
  std::optional<Entry> replay_preprocessed(Step& step, Miss& miss);
  std::optional<Entry> replay_earlier_build(Step& step, const Miss& miss, const TokenKey* key);
  bool make(Step& step, Miss miss, std::uint64_t memory, IfBusy if_busy);
  JobRun run(const Step& step, std::uint64_t memory);
  /// Gives the step its result. Nothing if that cannot be cached.
  std::optional<Entry> take_and_store(Step& step, const Miss& miss, JobRun& done);
  void check_inputs_unchanged(const Step& step, const std::vector<Digest>& inputs, FileTime started);

  RunContext& context_;
  KeyWriter keys_{context_};
  JobRunner jobs_{context_};

  EntryValidator validator_{context_, jobs_};
  SharedResults shared_{context_, keys_};
  Artifacts artifacts_;
  ResultLookup lookup_{context_, validator_, shared_, artifacts_};
  TokenKeys token_keys_{context_, keys_, jobs_, validator_, lookup_, shared_};
  EarlierBuilds earlier_builds_{context_, keys_, validator_, shared_};
  TwinSurvey survey_;
  Twins twins_{context_, keys_, validator_};
  std::unique_ptr<CompileStrategy> strategy_;
  std::mutex postponed_mutex_;
  std::map<const Step*, Miss> postponed_;
  std::atomic<std::uint64_t> hits_{0};
  std::atomic<std::uint64_t> misses_{0};
  std::atomic<std::uint64_t> uncacheable_{0};
};

}  // namespace kiln
