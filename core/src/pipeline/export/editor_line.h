#pragma once

#include <optional>

#include "pipeline/selection.h"

namespace kiln {

/// A compile of `binary` as clangd and the like should see it. That is the job itself, unless the profile has
/// the flag list `editor`: then it is a compile of the kernel's own source, edited by that list, with only
/// the flags that any Clang takes. Nothing for a job that an editor has no use for.
std::optional<Job> job_for_editors(const BinaryToBuild& binary, const Job& job);

}  // namespace kiln
