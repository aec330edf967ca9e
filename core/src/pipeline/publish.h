#pragma once

#include <string>
#include <vector>

#include "pipeline/recipe_steps.h"

namespace kiln {

/// Moves a finished recipe's files into the output folder, and returns their paths.
/// None is renamed into place until all are written, and one that is up to date is not touched.
std::vector<std::string> publish(const RecipeSteps& recipe, const Executor::Chain& chain, StepRunner& runner);

/// Removes what earlier builds published for a kernel and SoC, but this one did not. `files` are
/// all that this one did.
void remove_stale(const std::string& output_dir, const Report::Binary& kernel, const std::string& layout);

/// Writes a file unless it already holds `text`.
void update_file(const std::string& path, const std::string& text);

}  // namespace kiln
