#pragma once

#include <string>
#include <vector>

#include "exec/run_context.h"
#include "support/once_map.h"

namespace kiln {

/// Writes the description of a step: all that is known to decide its result before it runs.
/// The digest of that text is its key. Roots appear by name, so a key survives a move.
class KeyWriter {
 public:
  explicit KeyWriter(RunContext& context);

  /// Of `step.inputs`, whose steps are done.
  std::vector<Digest> input_digests(const Step& step, FileTable::Age age);
  std::string describe(const Step& step) {
    return describe(step, input_digests(step, FileTable::Age::this_run));
  }
  /// `inputs` are the digests of `step.inputs`.
  std::string describe(const Step& step, const std::vector<Digest>& inputs);
  /// The part of a job's description that covers its program and environment.
  std::string describe_tool(const Job& job, const Scope& scope);

 private:
  RunContext& context_;
  OnceMap<std::string, std::pair<Path, std::string>> programs_;  ///< By spelling: see `describe_tool`.
  std::vector<std::string> tool_variables_;                      ///< NAME=VALUE for each that is set.
};

/// How a step's description differs from an older one, in words.
std::string describe_difference(std::string_view old_description, std::string_view description);

}  // namespace kiln
