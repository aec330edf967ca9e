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

  /// `inputs` are the digests of `step.inputs`.
  std::string describe(const Step& step, const std::vector<Digest>& inputs);
  /// The part of a job's description that covers its program and environment.
  std::string describe_tool(const Job& job, const Scope& scope);

 private:
  RunContext& context_;
  std::vector<std::string> tool_variables_;  ///< NAME=VALUE for each that is set.
  OnceMap<Digest, bool> is_wrapper_;
};

/// How a step's description differs from an older one, in words.
std::string describe_difference(std::string_view old_description, std::string_view description);

/// The start of a file, which tells a script from a program.
std::string magic_of(const std::string& file);

}  // namespace kiln
