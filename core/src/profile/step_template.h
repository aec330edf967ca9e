#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "profile/edit_template.h"

namespace kiln {

/// An item of `steps` or `after_link` as it is written, with its conditions and variables still open.
struct StepTemplate {
  Value source;
  Stage stage = Stage::link;
  std::string name;  ///< Empty if it has none.
  Dependencies dependencies = Dependencies::watched;
  /// Those of `run` and `output`, each with the place of its first use.
  std::map<std::string, Location, std::less<>> variables;
  bool is_in_project = false;

  bool uses(std::string_view variable) const { return variables.count(variable) != 0; }
  /// The variables that kiln gives it, beside flag lists and the profile's values.
  std::vector<std::string_view> given_variables() const;
};

/// What starts the name of a flag list, and may start that of a value, in ${...}.
inline constexpr std::string_view kFlagsPrefix = "flags.";
inline constexpr std::string_view kValuesPrefix = "values.";

// These throw a configuration Error for a malformed step.

/// A toolchain's `steps`.
std::vector<StepTemplate> read_steps(const Value& list, const ConditionSchema& schema);

/// Checks one list of `after_link`, as far as can be done without knowing the toolchain.
void check_after_link(const Value& list);

/// Appends the items of `list`. One with an earlier item's name takes its place, or removes it if it runs
/// nothing.
void add_after_link(std::vector<StepTemplate>& steps, const Value& list, const ConditionSchema& schema,
                    bool is_in_project, std::set<std::string>& warnings);

}  // namespace kiln
