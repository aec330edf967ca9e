#pragma once

#include <array>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "kiln/toolchain.h"
#include "profile/edit_template.h"
#include "profile/soc_catalog.h"
#include "profile/step_template.h"
#include "run/retry.h"

namespace kiln {

/// The keys that a profile, a toolchain's configuration and each entry of `toolchains` all take.
inline constexpr std::array<std::string_view, 7> kSettingKeys = {
    "values", "known_values", "flags", "retry", "ladders", "notable", "after_link"};

/// The conditions that a toolchain's configuration declares, if it has `steps`, but for kiln's own.
ConditionSchema own_conditions_of(const std::vector<const Value*>& configuration);

/// `text` from the profile's values, in which ${toolkit} is still open.
std::string with_toolkit(std::string text, const Roots& roots);

/// The option that means the same as `sanitizer: true`.
bool is_sanitizer_switch(const Arg& option);
bool wants_sanitizer(const Unit& unit);

/// The project's folder and the toolkit.
Roots roots_of(const Unit& unit);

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

  const std::string& toolchain() const { return toolchain_; }
  /// Empty for a toolchain that is a plugin.
  const std::vector<StepTemplate>& steps() const { return steps_; }
  const std::vector<StepTemplate>& after_link() const { return after_link_; }
  /// What a step's `when` and `unless` may test.
  const ConditionSchema& step_conditions() const { return step_conditions_; }
  /// Those of them that a YAML toolchain declares. A kernel's key or a value of that name sets each.
  const ConditionSchema& own_conditions() const { return own_conditions_; }
  /// The names that `step` may use in ${...}, but for those below a value.
  std::vector<std::string> variables_of(const StepTemplate& step) const;
  /// Whether a step or an edit of a flag list depends on it.
  bool tests_condition(std::string_view name) const;
  bool has_list(std::string_view name) const;
  /// What a variable such as ${cores.vec} stands for; null if it is none of the values.
  const Value& value_named(std::string_view variable) const;
  /// What holds for every step of `unit`, whatever the toolchain.
  Facts facts_of(const Unit& unit) const;
  /// `facts` and `roots` outlive the result.
  EditContext context_for(const Unit& unit, const Facts& facts, const Roots& roots) const;
  const std::set<std::string>& warnings() const { return warnings_; }

 private:
  struct Rule {
    RetryRule rule;  ///< Without its edits.
    const Value* attempts;
  };

  void read_conditions(const std::vector<const Value*>& configuration);
  void add_later_steps(const Value& layer);
  void warn_of_unused_lists(const Value& layer);
  bool is_list_of_a_step(std::string_view name) const;
  void add_layer(const Value& layer, bool may_declare_lists);
  void add_rules(const Value& rules);
  std::vector<EditTemplate> attempts_of(const Value& attempts) const;

  std::string soc_;
  std::string toolchain_;
  Value values_ = Value::empty(Value::Type::map);
  ConditionSchema conditions_;
  std::map<std::string, std::vector<EditTemplate>, std::less<>> lists_;
  std::vector<Rule> rules_;
  std::map<std::string, const Value*, std::less<>> fallback_lists_;
  std::vector<std::string> notable_;
  ConditionSchema own_conditions_;
  ConditionSchema step_conditions_;
  std::vector<StepTemplate> steps_;
  std::vector<StepTemplate> after_link_;
  std::set<std::string> warnings_;
  std::vector<std::string> parallel_jobs_variables_;
};

}  // namespace kiln
