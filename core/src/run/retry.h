#pragma once

#include <optional>
#include <string>
#include <vector>

#include "gnu/flags.h"
#include "kiln/toolchain.h"
#include "support/digest.h"
#include "support/failure.h"

namespace kiln {

struct RetryRule {
  std::string name;
  std::vector<std::string> patterns;  ///< With none, it matches any failure.
  std::vector<Stage> stages;          ///< With none, it holds in every stage.
  ErrorKind kind = ErrorKind::backend;
  std::string hint;
  std::vector<Edit> edits;

  bool holds_in(Stage stage) const;
};

struct RetryPolicy {
  enum class Mode { by_rule, never, always };

  Mode mode = Mode::by_rule;
  std::vector<RetryRule> rules;
  std::vector<Edit> fallbacks;  ///< For Mode::always.

  /// Equal for policies that would make the same attempts.
  Digest digest(const Roots& roots) const;
};

/// What a failed tool's output comes to.
struct Diagnosis {
  const RetryRule* rule = nullptr;
  ErrorKind kind = ErrorKind::source;
  std::string line;  ///< The first error.
  Failure::Cause cause = Failure::Cause::other;
};

Diagnosis diagnose(const RetryPolicy& policy, Stage stage, std::string_view output);

/// The line that best says what went wrong; empty if nothing was printed.
std::string first_error(std::string_view output);

struct Attempt {
  Args args;
  std::vector<const Edit*> applied;
};

/// The next command to try after `failed`, or nothing when no rule can help.
std::optional<Attempt> next_attempt(const RetryPolicy& policy, const Diagnosis& diagnosis,
                                    const Attempt& failed, const Roots& roots);

/// The flags that a retry added and removed, in words.
std::string describe_change(const Args& original, const Args& retried, const Roots& roots);

}  // namespace kiln
