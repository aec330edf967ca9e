#include "pipeline/export/export.h"

#include <algorithm>

#include "pipeline/export/split_recipe.h"
#include "pipeline/input_list.h"
#include "support/text.h"
#include "support/waiting.h"

namespace kiln {
namespace {

using Part = SplitRecipe::Part;

/// A folder apart, so that `kiln build` and the other build system never take each other's files.
std::string handed_folder(const Assignment& assignment) {
  return assignment.scope.roots[Root::work] + ".exported";
}

const SplitRecipe& split(Assignment& assignment, Part part) {
  Roots& roots = assignment.scope.roots;
  roots.bind(Root::work, handed_folder(assignment));
  auto recipe = std::make_unique<SplitRecipe>(std::move(assignment.recipe), roots, part);
  const SplitRecipe& result = *recipe;
  assignment.recipe = std::move(recipe);
  return result;
}

/// Runs all that comes before the handed jobs, and returns what it read.
Report::Inputs run_early_steps(const std::vector<Assignment*>& assignments, RunContext& context,
                               const EventSink& sink) {
  Progress progress(sink);
  Executor executor(context, progress, false);
  std::deque<RecipeSteps> recipes;
  for (Assignment* assignment : assignments)
    recipes.emplace_back(*assignment, executor, progress, RecipeSteps::Depth::build)
        .start([](Executor::Chain&) {});
  executor.run();
  throw_if_cancelled(context.cancellation);
  for (const Report::Failure& failure : progress.take_failures()) throw failure.error;
  InputList inputs(context);
  for (const RecipeSteps& recipe : recipes) inputs.add(recipe);
  return inputs.take();
}

bool has_fallbacks(const RetryPolicy& policy) {
  const auto edits = [](const RetryRule& rule) { return !rule.edits.empty(); };
  return policy.mode == RetryPolicy::Mode::always ||
         (policy.mode == RetryPolicy::Mode::by_rule &&
          std::any_of(policy.rules.begin(), policy.rules.end(), edits));
}

Handover::Command describe(const Scope& scope, const SplitRecipe::HandedJob& handed) {
  const Roots& roots = scope.roots;
  const Job& job = handed.job;
  Step step;
  step.prepare(scope, handed.stage, job);
  Handover::Command command{step.label, command_of(job.program, job.args, roots)};
  for (const Arg& arg : job.args) {
    if (arg.kind == Arg::Kind::source) command.source = roots.absolute(arg.path);
  }
  command.inputs.push_back(command.argv.front());
  for (const auto& input : step.inputs) command.inputs.push_back(roots.absolute(*input.first));
  for (const Artifact& output : step.outputs) {
    command.outputs.push_back(roots.absolute(output.path));
    make_folders(std::string(parent_of(command.outputs.back())));
  }
  if (job.dependencies == Dependencies::compiler) {
    command.depfile = std::move(command.outputs.back());
    command.outputs.pop_back();
  }
  return command;
}

void add_binary(const Assignment& assignment, const SplitRecipe& recipe, Handover& handover) {
  const Scope& scope = assignment.scope;
  const std::vector<Path> prepared = recipe.prepared_files();
  const bool retries = has_fallbacks(scope.retry_policy());
  for (const SplitRecipe::HandedJob& handed : recipe.handed_jobs()) {
    Handover::Command& command = handover.commands.emplace_back(describe(scope, handed));
    command.inputs.push_back(scope.roots.absolute(prepared.front()));
    command.may_retry = retries && handed.stage == Stage::compile;
  }
  for (const Path& file : prepared) handover.inputs.files.insert(scope.roots.absolute(file));
  for (const std::string& name : recipe.published_names())
    handover.published.push_back(join_path(assignment.output_folder, name));
  handover.folder = scope.roots[Root::project];
}

}  // namespace

Handover hand_over(Selection& selection, RunContext& context, const EventSink& sink) {
  std::vector<Assignment*> assignments;
  std::vector<const SplitRecipe*> recipes;
  for (Assignment& assignment : selection.assignments) {
    assignments.push_back(&assignment);
    recipes.push_back(&split(assignment, Part::prepare));
  }
  Handover handover;
  handover.inputs = run_early_steps(assignments, context, sink);
  for (std::size_t i = 0; i < recipes.size(); ++i) add_binary(*assignments[i], *recipes[i], handover);
  return handover;
}

std::string retry_handed_job(Selection& selection, RunContext& context, const std::string& output) {
  for (Assignment& assignment : selection.assignments) {
    if (!starts_with(output, handed_folder(assignment) + "/")) continue;
    const SplitRecipe& recipe = split(assignment, Part::list);
    run_early_steps({&assignment}, context, {});
    for (const auto& [stage, job] : recipe.handed_jobs()) {
      Step step;
      step.prepare(assignment.scope, stage, job);
      if (assignment.scope.roots.absolute(step.outputs.at(0).path) != output) continue;
      JobRun run = JobRunner(context).run(step, 0);
      for (AtomicFile& file : run.outputs) file.commit();
      return run.result.notice.empty() ? "" : step.label + ": " + run.result.notice;
    }
  }
  throw Error(ErrorKind::configuration,
              "no exported job makes " + output + "; export again with 'kiln plan'");
}

void take_back(Selection& selection) {
  for (Assignment& assignment : selection.assignments) split(assignment, Part::finish);
}

}  // namespace kiln
