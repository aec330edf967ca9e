#pragma once

#include <string>

#include "kiln/job.h"

// What -ffile-prefix-map and its kin mean for a checkout that may lie elsewhere next time.

namespace kiln {

/// The outermost folder around `checkout` that a map renames, or else `checkout`. What the compiler writes
/// then depends on the path below that folder.
std::string widened_by_prefix_maps(std::string checkout, const Args& args);

/// Whether the maps would give other names if the checkout lay elsewhere, with no sign of its path in them.
bool prefix_maps_tie_to(const std::string& checkout, const Args& args);

/// Whether a map applies to debug information.
bool maps_debug_paths(const Args& args);

}  // namespace kiln
