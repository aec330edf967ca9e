#pragma once

#include <deque>
#include <string>
#include <vector>

#include "pipeline/recipe_steps.h"

namespace kiln {

/// Moves a finished recipe's files into the output folder, and notes them in `recipe.published`.
/// None is renamed into place until all are written, and one that is up to date is not touched.
void publish(RecipeSteps& recipe, Artifacts& artifacts);

/// What one build published for one kernel and SoC.
struct PublishedKernel {
  Report::Binary kernel;
  std::string layout;
  bool is_whole = true;  ///< False if one of its binaries failed.
};

/// Removes what earlier builds published for the whole ones among `kernels`, and no kernel has now.
void remove_stale(const std::string& output_dir, const std::vector<PublishedKernel>& kernels);

/// Removes the temporary files that killed builds left in the folders that `recipes` write to.
void remove_leftovers(const std::deque<RecipeSteps>& recipes);

/// Writes a file unless it already holds `text`.
void update_file(const std::string& path, const std::string& text);

}  // namespace kiln
