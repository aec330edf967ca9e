#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "exec/job_run.h"
#include "exec/shared_results.h"

namespace kiln {

/// Moves the files that steps make between the cache and the disk. Thread-safe.
class Artifacts {
 public:
  /// `make_again` runs a step whose bytes the cache has lost. It is called with the step's mutex held.
  Artifacts(RunContext& context, SharedResults& shared, std::function<void(Step&)> make_again)
      : context_(context), shared_(shared), make_again_(std::move(make_again)) {}

  /// The bytes of a finished step's output.
  std::string contents(Artifact& artifact);
  /// Makes `destination` a copy of an output. One that is already up to date is not touched.
  std::optional<AtomicFile> stage_copy(Artifact& artifact, const std::string& destination);
  /// Whether a finished step read `file`, as far as its inputs and its footprint show.
  bool was_read_by(const Step& step, const std::string& file) const;
  /// Puts on disk what other steps made for this one.
  void restore_inputs(const Step& step);
  /// Throws Error if the file no longer holds what `digest` names.
  static void check_not_overwritten(const Artifact& artifact, const Digest& digest);

  // For these, the caller holds the step's mutex.

  /// Puts an output on disk; false if no cache has its bytes.
  bool restore_stored(Artifact& artifact);
  /// Gives a finished run's files their names. Returns each one's form in the cache, for `store`.
  static std::vector<std::string> take_outputs(Step& step, JobRun& run);
  bool store(const Artifact& artifact, const std::string& blob) const;

 private:
  std::string contents_locked(Artifact& artifact);
  std::optional<std::string> stored_contents(const Artifact& artifact);

  RunContext& context_;
  SharedResults& shared_;
  std::function<void(Step&)> make_again_;
};

}  // namespace kiln
