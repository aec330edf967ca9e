#pragma once

#include <optional>
#include <string>

#include "ascend/opp/files.h"
#include "kiln/package_plugin.h"

namespace kiln::opp {

/// The binary that the indexes below `folder`/config name for `query`.
std::optional<std::string> find_in_package(const fs::path& folder, const PrebuiltQuery& query,
                                           const Profile& profile);

/// What the sidecar beside `binary` says of a launch.
CallingConvention read_convention(const fs::path& binary, std::uint64_t tiling_key, const Profile& profile);

}  // namespace kiln::opp
