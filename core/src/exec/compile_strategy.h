#pragma once

#include <string>
#include <vector>

#include "exec/job_run.h"

namespace kiln {

/// A quicker way to the result of a compile that has a `prefix`. The result is the plain command's, and is
/// cached under that command. Thread-safe.
class CompileStrategy {
 public:
  virtual ~CompileStrategy() = default;
  /// Whether the step should make way for other work, as an earlier one is preparing what it needs.
  virtual bool should_wait(const Step& step) = 0;
  /// As JobRunner::run.
  virtual JobRun run(const Step& step, std::uint64_t memory) = 0;
  /// For each step, how a build from nothing would run it, in words.
  virtual std::vector<std::string> forecast(const std::vector<const Step*>& steps) = 0;
};

}  // namespace kiln
