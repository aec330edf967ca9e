#include "pipeline/pipeline.h"
#include "support/waiting.h"

namespace kiln {
namespace {

Plan::Step describe(const Step& step) {
  const Roots& roots = step.scope->roots;
  Plan::Step planned{name_of(*step.scope, &step)};
  if (const Job* job = step.job()) {
    planned.command.push_back({roots.absolute(job->program)});
    for (const Arg& arg : job->args) planned.command.push_back({spell(arg, roots), arg.origin.str()});
  }
  for (const auto& input : step.inputs) planned.inputs.push_back(roots.absolute(*input.first));
  for (const Artifact& output : step.outputs) planned.outputs.push_back(roots.absolute(output.path));
  return planned;
}

/// A tool's error does not say which kernel it is about.
[[noreturn]] void throw_located(const Report::Failure& failure) {
  const Error& error = failure.error;
  if (failure.reproduce.empty()) throw Error(error);
  const StepName& step = failure.step;
  throw Error(error.kind(),
              step.binary + " (" + step.soc + "): " + step.stage + " failed\n" + error.what() +
                  "\nto reproduce:\n  " + failure.reproduce,
              error.output(), error.command());
}

}  // namespace

Plan plan(Selection& selection, RunContext& context, const EventSink& sink) {
  // Discovery runs in a scratch folder; the steps are shown with the folder that a build would use.
  const TemporaryFolder scratch(temporary_root(context.environment));
  std::vector<std::string> work_folders;
  for (BinaryToBuild& binary : selection.binaries) {
    work_folders.push_back(binary.scope.roots[Root::work]);
    binary.scope.roots.bind(Root::work, join_path(scratch.path(), std::to_string(work_folders.size())));
  }
  const auto run = run_recipes(selection.binaries, context, sink, {RecipeSteps::Depth::plan});
  const std::deque<RecipeSteps>& recipes = run->recipes;
  throw_if_cancelled(context.cancellation);
  if (!run->progress.failures().empty()) throw_located(run->progress.failures().front().reported);

  std::vector<const Step*> steps;
  for (const RecipeSteps& recipe : recipes)
    steps.insert(steps.end(), recipe.steps().begin(), recipe.steps().end());
  const std::vector<std::string> prefixes = run->executor.runner().forecast(steps);
  run->executor.runner().finish();

  Plan plan;
  for (std::size_t i = 0; i < recipes.size(); ++i) {
    BinaryToBuild& binary = selection.binaries[i];
    binary.scope.roots.bind(Root::work, work_folders[i]);
    plan.folder = binary.scope.roots[Root::project];
    for (const Step* step : recipes[i].steps()) plan.steps.push_back(describe(*step));
    Report::Binary& planned = plan.binaries.emplace_back(Report::Binary{binary.unit->name, binary.scope.soc});
    for (const auto& publication : recipes[i].publications())
      planned.files.push_back(join_path(binary.output_folder, publication.name));
  }
  for (std::size_t i = 0; i < prefixes.size(); ++i) plan.steps[i].prefix = prefixes[i];
  return plan;
}

}  // namespace kiln
