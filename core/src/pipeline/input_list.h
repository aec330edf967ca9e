#pragma once

#include <string>
#include <unordered_set>

#include "kiln/session.h"
#include "pipeline/recipe_steps.h"

namespace kiln {

/// Gathers what a build read, whether its steps ran or came from the cache. It starts with the profiles
/// and kiln itself.
class InputList {
 public:
  explicit InputList(const RunContext& context);

  /// Adds what the finished steps of `recipe` read.
  void add(const RecipeSteps& recipe);
  Report::Inputs take() { return std::move(inputs_); }

 private:
  void add_profiles();
  void add_footprint(const Digest& blob, const Roots& roots);
  void add_path(const Path& path, const Roots& roots);
  void add_folder(std::string folder);

  const RunContext& context_;
  Report::Inputs inputs_;
  std::unordered_set<std::string> footprints_seen_;
};

}  // namespace kiln
