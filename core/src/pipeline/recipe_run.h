#pragma once

#include <deque>
#include <functional>
#include <memory>

#include "pipeline/recipe_steps.h"

namespace kiln {

/// What became of some recipes. It owns their steps.
struct RecipeRun {
  RecipeRun(RunContext& context, const EventSink& sink, bool keep_going)
      : context(context), progress(sink, context.screen), executor(context, progress, keep_going) {}

  /// Throws the cancellation or the first failure, if there was one.
  void throw_if_failed() const;

  RunContext& context;
  Progress progress;
  Executor executor;
  OutputClaims claims;
  std::deque<RecipeSteps> recipes;
};

struct RecipeOptions {
  RecipeSteps::Depth depth = RecipeSteps::Depth::build;
  bool keep_going = false;
  /// Called for each recipe once all its steps have succeeded. It may throw Error.
  std::function<void(RecipeSteps&, Artifacts&)> when_made;
};

/// Takes the recipes of `binaries` through one executor.
std::unique_ptr<RecipeRun> run_recipes(std::deque<BinaryToBuild>& binaries, RunContext& context,
                                       const EventSink& sink, const RecipeOptions& options = {});

}  // namespace kiln
