#pragma once

#include <vector>

#include "ascend/init/kernel_draft.h"
#include "kiln/project_importer.h"

namespace kiln::cann {

ProjectImporter::Draft write_project(const std::vector<KernelDraft>& kernels, const Doubts& notes);

}  // namespace kiln::cann
