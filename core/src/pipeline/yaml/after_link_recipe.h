#pragma once

#include <memory>

#include "pipeline/yaml/after_link.h"

namespace kiln {

/// A plugin's recipe, with `after_link` between each binary and the steps that read or publish it.
/// "After the link" in docs/plugins.md says which published files are taken for binaries.
std::unique_ptr<Recipe> with_after_link(std::unique_ptr<Recipe> recipe, AfterLink after_link);

}  // namespace kiln
