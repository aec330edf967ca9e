#pragma once

#include <memory>

#include "pipeline/yaml/after_link.h"

namespace kiln {

/// `recipe` with the steps of a YAML toolchain. Throws a configuration Error for a mistake in them.
std::unique_ptr<Recipe> with_yaml_toolchain(std::unique_ptr<Recipe> recipe, AfterLink after_link);

}  // namespace kiln
