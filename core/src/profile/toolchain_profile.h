#pragma once

#include <array>
#include <map>
#include <string>
#include <vector>

#include "kiln/toolchain.h"
#include "profile/edit_template.h"
#include "profile/soc_catalog.h"
#include "run/retry.h"

namespace kiln {

/// The keys that a profile, a toolchain's configuration and each entry of `toolchains` all take.
inline constexpr std::array<std::string_view, 5> kSettingKeys = {"values", "flags", "retry", "ladders",
                                                                 "notable"};

/// All the layers that bear on one toolchain and one SoC, checked and merged.
class ToolchainProfile final : public Profile {
 public:
  /// Throws a configuration Error for a mistake in any layer. `catalog` outlives the profile.
  ToolchainProfile(SocCatalog& catalog, const Soc& soc, const std::string& toolchain);

  const std::string& soc() const override { return soc_; }
  const Value& values() const override { return values_; }
  void edit(std::string_view list, const Unit& unit, const Facts& facts, Args& args) const override;

  RetryPolicy retry_policy(const Unit& unit, RetryPolicy::Mode mode) const;
  const std::vector<std::string>& notable_warnings() const { return notable_; }
  const std::vector<std::string>& parallel_jobs_variables() const { return parallel_jobs_variables_; }

 private:
  struct Rule {
    RetryRule rule;  ///< Without its edits.
    const Value* attempts;
  };

  void add_layer(const Value& layer, bool may_declare_lists);
  void add_rules(const Value& rules);
  std::vector<EditTemplate> attempts_of(const Value& attempts) const;
  EditContext context_for(const Unit& unit, const Facts& facts, const Roots& roots) const;

  std::string soc_;
  Value values_ = Value::empty(Value::Type::map);
  ConditionSchema conditions_;
  std::map<std::string, std::vector<EditTemplate>, std::less<>> lists_;
  std::vector<Rule> rules_;
  std::map<std::string, const Value*, std::less<>> fallback_lists_;
  std::vector<std::string> notable_;
  std::vector<std::string> parallel_jobs_variables_;
};

}  // namespace kiln
