#pragma once

#include <string>

#include "ascend/opp/files.h"
#include "kiln/operator_plugin.h"

namespace kiln::opp {

/// The binary that the indexes below `folder`/config name for `query`.
PrebuiltMatch find_in_package(const fs::path& folder, const PrebuiltQuery& query,
                              const std::string& binary_key, const Profile& profile);

/// Whether those indexes have the operator at all.
bool package_has(const fs::path& folder, const std::string& op_type, const Profile& profile);

}  // namespace kiln::opp
