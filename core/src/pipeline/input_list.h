#pragma once

#include <map>
#include "pipeline/recipe_run.h"

namespace kiln {

/// Paths that were looked for in vain, by the folder in which they, or a folder above them, would appear.
using AbsentPaths = std::map<std::string, std::set<std::string>>;

struct InputList {
  Report::Inputs inputs;
  AbsentPaths absent;  ///< For the folders that are among the inputs for no other reason.
};

/// What a run read, whether its steps ran or came from the cache. That includes the profiles and kiln itself.
InputList list_inputs(const RecipeRun& run);

}  // namespace kiln
