#pragma once

#include <string>
#include <vector>

#include "ascend/init/kernel_draft.h"

namespace kiln::cann {

/// How many operators were drafted whole, drafted with TODOs and skipped, and why. Empty if none was seen.
std::string summarize_drafts(const std::vector<KernelDraft>& kernels, std::size_t notes,
                             const PassedOver& passed_over);

}  // namespace kiln::cann
