#include "pipeline/recipe_run.h"

#include "support/waiting.h"

namespace kiln {

void RecipeRun::throw_if_failed() const {
  throw_if_cancelled(context.cancellation);
  if (!progress.failures().empty()) throw Failure(progress.failures().front().error);
}

std::unique_ptr<RecipeRun> run_recipes(std::deque<BinaryToBuild>& binaries, RunContext& context,
                                       const EventSink& sink, const RecipeOptions& options) {
  auto run = std::make_unique<RecipeRun>(context, sink, options.keep_going);
  Artifacts& artifacts = run->executor.runner().artifacts();
  for (BinaryToBuild& binary : binaries) {
    RecipeSteps& recipe =
        run->recipes.emplace_back(binary, run->executor, run->progress, run->claims, options.depth);
    recipe.start([&] {
      if (options.when_made) options.when_made(recipe, artifacts);
    });
  }
  run->executor.run();
  return run;
}

}  // namespace kiln
