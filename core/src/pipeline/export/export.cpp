#include "pipeline/export/export.h"

#include <algorithm>

#include "pipeline/export/editor_line.h"
#include "pipeline/export/split_recipe.h"
#include "pipeline/input_list.h"
#include "support/text.h"

namespace kiln {
namespace {

using Part = SplitRecipe::Part;

/// A folder apart, so that `kiln build` and the other build system never take each other's files.
std::string exported_folder(const BinaryToBuild& binary) {
  return binary.scope.roots[Root::work] + ".exported";
}

const SplitRecipe& split(BinaryToBuild& binary, Part part) {
  Roots& roots = binary.scope.roots;
  roots.bind(Root::work, exported_folder(binary));
  auto recipe = std::make_unique<SplitRecipe>(std::move(binary.recipe), roots, part);
  const SplitRecipe& result = *recipe;
  binary.recipe = std::move(recipe);
  binary.is_exported = true;
  return result;
}

/// Runs all that comes before the exported jobs, and returns what it read.
Report::Inputs run_early_steps(std::deque<BinaryToBuild>& binaries, RunContext& context,
                               const EventSink& sink) {
  const auto run = run_recipes(binaries, context, sink);
  run->throw_if_failed();
  return list_inputs(*run).inputs;
}

bool has_fallbacks(const RetryPolicy& policy, Stage stage) {
  const auto edits = [&](const RetryRule& rule) { return !rule.edits.empty() && rule.holds_in(stage); };
  return (policy.mode == RetryPolicy::Mode::always && stage == Stage::compile) ||
         (policy.mode != RetryPolicy::Mode::never &&
          std::any_of(policy.rules.begin(), policy.rules.end(), edits));
}

ExportedBuild::Command command_for(const Scope& scope, Stage stage, const Job& job) {
  const Roots& roots = scope.roots;
  Step step;
  step.prepare(scope, stage, job);
  ExportedBuild::Command command{step.label, command_of(job.program, job.args, roots)};
  for (const Arg& arg : job.args) {
    if (arg.kind == Arg::Kind::source) command.source = roots.absolute(arg.path);
  }
  command.inputs.push_back(command.argv.front());
  for (const auto& input : step.inputs) command.inputs.push_back(roots.absolute(*input.first));
  for (const Artifact& output : step.outputs) {
    command.outputs.push_back(roots.absolute(output.path));
    make_folders(std::string(parent_of(command.outputs.back())));
  }
  return command;
}

void add_binary(const BinaryToBuild& binary, const SplitRecipe& recipe, ExportedBuild& exported) {
  const Scope& scope = binary.scope;
  const std::vector<Path> prepared = recipe.prepared_files();
  const RetryPolicy policy = scope.retry_policy();
  const auto add_for_editors = [&](const Job& job) {
    if (const std::optional<Job> shown = job_for_editors(binary, job))
      exported.for_editors.push_back(command_for(scope, Stage::compile, *shown));
  };
  for (const SplitRecipe::ExportedJob& listed : recipe.exported_jobs()) {
    add_for_editors(listed.job);
    ExportedBuild::Command& command =
        exported.commands.emplace_back(command_for(scope, listed.stage, listed.job));
    if (listed.job.dependencies == Dependencies::compiler) {
      command.depfile = std::move(command.outputs.back());
      command.outputs.pop_back();
    }
    command.inputs.push_back(scope.roots.absolute(prepared.front()));
    command.may_retry = has_fallbacks(policy, listed.stage);
  }
  for (const Job& job : recipe.kept_compiles()) {
    add_for_editors(job);
    exported.kept_compiles.push_back(command_for(scope, Stage::compile, job));
  }
  for (const Path& file : prepared) exported.inputs.files.insert(scope.roots.absolute(file));
  for (const std::string& name : recipe.published_names())
    exported.published.push_back(join_path(binary.output_folder, name));
  exported.folder = scope.roots[Root::project];
}

}  // namespace

ExportedBuild export_jobs(Selection& selection, RunContext& context, const EventSink& sink) {
  std::vector<const SplitRecipe*> recipes;
  for (BinaryToBuild& binary : selection.binaries) recipes.push_back(&split(binary, Part::prepare));
  ExportedBuild exported;
  exported.inputs = run_early_steps(selection.binaries, context, sink);
  for (std::size_t i = 0; i < recipes.size(); ++i) add_binary(selection.binaries[i], *recipes[i], exported);
  return exported;
}

std::string retry_exported_job(Selection& selection, RunContext& context, const std::string& output) {
  for (BinaryToBuild& candidate : selection.binaries) {
    if (!starts_with(output, exported_folder(candidate) + "/")) continue;
    std::deque<BinaryToBuild> only;
    BinaryToBuild& binary = only.emplace_back(std::move(candidate));
    const SplitRecipe& recipe = split(binary, Part::list);
    run_early_steps(only, context, {});
    for (const auto& [stage, job] : recipe.exported_jobs()) {
      Step step;
      step.prepare(binary.scope, stage, job);
      if (binary.scope.roots.absolute(step.outputs.at(0).path) != output) continue;
      JobRun run = JobRunner(context).run(step, 0);
      for (AtomicFile& file : run.outputs) file.commit();
      return run.result.notice.empty() ? "" : step.label + ": " + run.result.notice;
    }
    break;
  }
  throw Error(ErrorKind::configuration,
              "no exported job makes " + output + "; export again with 'kiln plan'");
}

void use_exported_outputs(Selection& selection) {
  for (BinaryToBuild& binary : selection.binaries) split(binary, Part::finish);
}

}  // namespace kiln
