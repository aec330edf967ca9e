#pragma once

#include "ascend/opp/files.h"
#include "kiln/operator_plugin.h"

// What the sidecar beside a binary says of a launch.

namespace kiln::opp {

CallingConvention read_convention(const fs::path& binary, std::uint64_t tiling_key, const Profile& profile);

OperatorConvention read_operator_convention(const PrebuiltQuery& query, const fs::path& binary,
                                            std::uint64_t tiling_key, const Profile& profile);

}  // namespace kiln::opp
