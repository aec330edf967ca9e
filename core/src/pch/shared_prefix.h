#pragma once

#include <string>
#include <vector>

#include "exec/step_runner.h"
#include "pch/prefix_plan.h"

namespace kiln {

/// One precompiled header, made and proved by ordinary cached steps.
class SharedPrefix {
 public:
  enum class Goal {
    reuse,  ///< Take it from the cache, or do without.
    build,
    prove,  ///< Only preprocess it.
  };

  /// Shortens the plan until its proof holds. `runner` outlives it.
  SharedPrefix(const Step& user, PrefixPlan plan, Goal goal, StepRunner& runner);

  /// Set if no proof holds. The rest then means nothing.
  const std::optional<Refusal>& refusal() const { return refusal_; }
  const PrefixHeader& header() const { return header_; }
  const std::string& summary() const { return summary_; }
  const std::string& file() const { return file_; }
  /// See PrefixHeader::effect.
  const Digest& effect() const { return scan_.effect; }
  /// Only kiln's generated files lie here.
  const std::string& folder() const { return folder_.path(); }
  const std::vector<std::string>& files_read() const { return scan_.files_read; }
  const std::string& diagnostics() const { return diagnostics_; }
  /// A file that has changed since then may not be what the prefix holds.
  FileTime started() const { return started_; }

 private:
  enum class Product { precompiled, preprocessed };
  struct Outcome {
    std::string printed;
    std::optional<std::string> error;
    std::optional<Refusal> accident;  ///< It says nothing of the header or of the compiler.
  };
  /// What preprocessing the header showed.
  struct Scan {
    Outcome outcome;
    std::vector<std::string> files_read;
    Digest effect;
    std::optional<std::string> hazard;  ///< Why it must not be shared, though it compiles.
  };

  Outcome make(Product product, const PrefixPlan& plan) const;
  Scan scan(const PrefixPlan& plan) const;
  std::optional<std::string> find_hazard(const std::vector<std::string>& headers) const;
  /// False if the plan was shortened, and is to be tried again.
  bool attempt(PrefixPlan& plan);
  bool shorten(PrefixPlan& plan, std::size_t index, const std::string& file, const std::string& cause);

  const Goal goal_;
  StepRunner& runner_;
  std::optional<Refusal> refusal_;
  TemporaryFolder folder_;
  Scope scope_;
  FileTime started_;
  std::vector<std::string> entered_;  ///< The headers that the prefix ends inside.
  std::string first_cause_;
  PrefixHeader header_;
  std::string summary_;
  std::string file_;
  Scan scan_;
  std::string diagnostics_;
};

}  // namespace kiln
