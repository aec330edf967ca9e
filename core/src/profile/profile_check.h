#pragma once

#include <functional>
#include <set>
#include <string>
#include <vector>

#include "profile/toolchain_profile.h"

// These find what is well-formed in a user's profile and yet has no effect, most often through a misspelling.

namespace kiln {

struct ToolchainNames {
  std::function<bool(const std::string&)> has;
  std::function<std::vector<std::string>()> all;  ///< It is slow, and only for a suggestion.
};

/// Warnings about names that match no SoC or toolchain, in any of the user's profiles and in the conditions
/// of `others`.
std::set<std::string> find_stray_names(SocCatalog& catalog, const std::vector<const Value*>& others,
                                       const ToolchainNames& toolchains);

/// Warnings about the values that nothing reads. Throws a configuration Error for one that is a slip of the
/// pen for another. `project` may use values too.
std::set<std::string> find_unread_values(SocCatalog& catalog, const Soc& soc, const ToolchainProfile& profile,
                                         const Value& project);

/// Warns of a mistake in the edits of a retry rule, which would otherwise show only once a tool has failed.
void check_retry_rules(const ToolchainProfile& profile, const std::string& toolkit,
                       std::set<std::string>& warnings);

/// Throws a configuration Error for a variable that no SoC could give a step, whether or not the step runs.
void check_step_variables(SocCatalog& catalog, const ToolchainProfile& profile);

}  // namespace kiln
