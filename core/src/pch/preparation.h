#pragma once

#include <optional>
#include <string>
#include <vector>

#include "exec/step_runner.h"

namespace kiln {

/// Runs cached steps whose results only serve another compile, in a temporary folder of their own.
class Preparation {
 public:
  /// An input of such a step, in that folder.
  struct Text {
    Path file;
    std::string contents;
  };
  enum class IfNotCached { run, do_without };

  /// `user` is the compile that they serve. `runner` outlives this.
  Preparation(const Step& user, StepRunner& runner);

  /// Nothing if it did without. Throws Error.
  std::optional<StepResult> run(Job job, const std::vector<Text>& inputs, IfNotCached if_not_cached) const;

  const Scope& scope() const { return scope_; }
  const std::string& folder() const { return folder_.path(); }

 private:
  StepRunner& runner_;
  TemporaryFolder folder_;
  Scope scope_;
};

/// Whether a failure says nothing of the tool or of its input, as a kill does not.
bool is_accident(const Error& error);

}  // namespace kiln
