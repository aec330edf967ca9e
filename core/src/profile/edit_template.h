#pragma once

#include <map>
#include <string>
#include <vector>

#include "gnu/flags.h"
#include "kiln/toolchain.h"
#include "support/variables.h"

namespace kiln {

/// The conditions that a toolchain declares, each with its possible values; none means any.
using ConditionSchema = std::map<std::string, std::vector<std::string_view>, std::less<>>;

/// What an edit is decided and filled in from.
struct EditContext {
  const std::string& soc;
  const Facts& facts;
  std::vector<Flag> options;  ///< The user's.
  Variables variables;
  const Roots& roots;
};

/// Checks the `when` and `unless` of an edit or a step. Throws a configuration Error.
void check_conditions(const Value& owner, const ConditionSchema& schema);
bool conditions_hold(const Value& owner, const EditContext& context);

/// What ${profile_dir} stands for at `where`: the folder of that file. Empty if it is in none.
std::string profile_dir_at(const Location& where);

/// An edit as a profile writes it, with its conditions and variables still open.
class EditTemplate {
 public:
  /// Throws a configuration Error for a malformed edit.
  EditTemplate(std::shared_ptr<const Value> source, const ConditionSchema& schema);

  /// Nothing if its conditions rule it out.
  std::optional<Edit> instantiate(const EditContext& context) const;
  const Value& source() const { return *edit_; }

 private:
  std::shared_ptr<const Value> edit_;
};

/// The edits of `list`, which outlives them. Bare flags in a row count as one `add`.
std::vector<EditTemplate> read_edits(const Value& list, const ConditionSchema& schema);

}  // namespace kiln
