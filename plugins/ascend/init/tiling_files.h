#pragma once

#include <string>
#include <vector>

#include "ascend/init/source_tree.h"

namespace kiln::cann {

/// The files below `folder` that register host-side tiling structs for `op_type`, after those that declare
/// the structs and array lengths which they use. Of op_host's subfolders for chips, the first of `archs` that
/// registers one is taken.
std::vector<fs::path> find_tiling_files(SourceTree& tree, const fs::path& folder, const std::string& op_type,
                                        const std::vector<std::string>& archs);

}  // namespace kiln::cann
