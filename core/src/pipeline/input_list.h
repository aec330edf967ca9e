#pragma once

#include "pipeline/recipe_run.h"

namespace kiln {

/// What a run read, whether its steps ran or came from the cache. That includes the profiles and kiln itself.
Report::Inputs list_inputs(const RecipeRun& run);

}  // namespace kiln
