#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "pch/prefix_effects.h"
#include "pch/prefix_plan.h"
#include "pch/preparation.h"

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
  /// Whether both read the same files and leave the compiler in the same state.
  bool has_same_effect(const SharedPrefix& other) const;
  /// Only kiln's generated files lie here.
  const std::string& folder() const { return preparation_.folder(); }
  const std::vector<std::string>& headers() const { return headers_; }
  /// Whether another file of the prefix has the text of `file`, which may say "#pragma once".
  bool holds_a_copy_of(const std::string& file, std::int64_t size) const;
  /// Of precompiling it; null if that could not be cached.
  const std::shared_ptr<const Footprint>& footprint() const { return footprint_; }
  const std::string& diagnostics() const { return diagnostics_; }
  /// A file that has changed since then may not be what the prefix holds.
  FileTime started() const { return started_; }

 private:
  enum class Product { precompiled, preprocessed };
  struct Outcome {
    std::string printed;
    std::optional<std::string> error;
    std::optional<Refusal> accident;  ///< It says nothing of the header or of the compiler.
    Digest footprint;
  };
  /// What preprocessing the header showed.
  struct Scan {
    Outcome outcome;
    Digest effect;
    std::optional<PrefixEffects> effects;  ///< Set if it succeeded.
    bool names_itself = false;
    bool may_name_a_lambda = false;
  };

  Outcome make(Product product, const PrefixPlan& plan) const;
  Scan scan(const PrefixPlan& plan) const;
  std::optional<std::string> find_fault_in_headers(const PrefixPlan& plan) const;
  /// False if the plan was shortened, and is to be tried again.
  bool attempt(PrefixPlan& plan);
  bool check_effects(PrefixPlan& plan, const PrefixTrace& trace);
  bool shorten(PrefixPlan& plan, std::size_t index, const std::string& file, const std::string& cause);

  const Goal goal_;
  Preparation preparation_;
  std::optional<Refusal> refusal_;
  FileTime started_;
  std::vector<std::string> entered_;  ///< The headers that the prefix ends inside.
  std::string first_cause_;
  PrefixHeader header_;
  std::string summary_;
  std::string file_;
  Scan scan_;
  std::vector<std::string> headers_;
  std::multimap<std::int64_t, std::string> headers_by_size_;  ///< Absolute.
  Digest precompiled_footprint_;
  std::shared_ptr<const Footprint> footprint_;
  std::string diagnostics_;
};

}  // namespace kiln
