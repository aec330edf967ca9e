#include <algorithm>
#include <set>

#include "pipeline/input_list.h"
#include "pipeline/pipeline.h"
#include "pipeline/publish.h"
#include "support/text.h"
#include "support/waiting.h"

namespace kiln {
namespace {

void add_notices(const Step& step, const Target& target, std::vector<Event>& notices,
                 std::set<std::string>& seen) {
  const StepResult& result = *step.result;
  if (!result.notice.empty()) notices.push_back({Event::Kind::warning, step.label, result.notice});
  for (const std::string& notable : target.profile->notable_warnings()) {
    if (!contains(result.err, notable)) continue;
    for (const std::string_view line : split(result.err, "\n")) {
      const bool is_diagnostic = contains(line, "warning") && contains(line, notable);
      if (is_diagnostic && seen.emplace(line).second)
        notices.push_back({Event::Kind::warning, step.scope->label(), std::string(line)});
    }
  }
}

std::vector<Event> notices_of(const RecipeRun& run) {
  std::vector<Event> notices;
  std::set<std::string> seen;
  for (const RecipeSteps& recipe : run.recipes) {
    for (const Step* step : recipe.steps()) {
      if (step->result) add_notices(*step, *recipe.binary().target, notices, seen);
    }
  }
  return notices;
}

void tell_observer(const RecipeSteps& recipe, const std::vector<StepFailure>& failures, bool succeeded) {
  const BinaryToBuild& built = recipe.binary();
  Observer* observer = built.recipe->observer();
  if (observer == nullptr) return;
  for (const Step* step : recipe.steps()) {
    const Job* job = step->job();
    if (job == nullptr) continue;
    const StepName name = name_of(built.scope, step);
    const auto failure = std::find_if(failures.begin(), failures.end(), [&](const StepFailure& candidate) {
      const StepName& other = candidate.reported.step;
      return std::tie(other.binary, other.soc, other.stage, other.variant) ==
             std::tie(name.binary, name.soc, name.stage, name.variant);
    });
    if (!step->result && failure == failures.end()) continue;
    const std::string output =
        step->result ? step->result->out + step->result->err + step->result->notice : failure->error.output();
    observer->ran(step->stage, command_of(job->program, job->args, built.scope.roots), output);
  }
  observer->finished(succeeded);
}

/// A kernel's binaries follow each other.
std::vector<PublishedKernel> kernels_of(const std::deque<RecipeSteps>& recipes) {
  std::vector<PublishedKernel> kernels;
  const Unit* unit = nullptr;
  for (const RecipeSteps& recipe : recipes) {
    const BinaryToBuild& binary = recipe.binary();
    if (std::exchange(unit, binary.unit) != binary.unit)
      kernels.push_back({{unit->name, binary.scope.soc}, unit->layout});
    std::vector<std::string>& files = kernels.back().kernel.files;
    if (recipe.published) files.insert(files.end(), recipe.published->begin(), recipe.published->end());
    kernels.back().is_whole &= recipe.published.has_value();
  }
  return kernels;
}

void add_jobs(const RecipeSteps& recipe, std::chrono::steady_clock::time_point start, Report& report) {
  for (const Step* step : recipe.steps()) {
    if (!step->result || step->job() == nullptr) continue;
    const StepResult& result = *step->result;
    const auto offset = std::chrono::duration_cast<std::chrono::microseconds>(result.start - start);
    report.jobs.push_back(
        {name_of(*step->scope, step), result.cached, result.notice, offset, result.time, result.peak_memory});
  }
}

/// A recipe publishes its binary last, or just before its JSON sidecar, but for the files that YAML adds.
const RecipeSteps::Publication& binary_of(const RecipeSteps& recipe) {
  std::vector<const RecipeSteps::Publication*> all;
  for (const RecipeSteps::Publication& publication : recipe.publications()) {
    const NamedOutput* named = recipe.binary().named_output(publication.name);
    if (named == nullptr || !named->is_added) all.push_back(&publication);
  }
  if (all.empty()) throw Error(ErrorKind::toolchain, "the toolchain publishes no binary");
  return all.size() > 1 && ends_with(all.back()->name, ".json") ? *all[all.size() - 2] : *all.back();
}

void write_indexes(const Selection& selection, const std::string& layout) {
  for (const Target* target : selection.targets) {
    for (const auto& [name, text] : target->toolchain->index(layout, selection.output_dir)) {
      update_file(join_path(selection.output_dir, name), text);
    }
  }
}

}  // namespace

BuildResult build(Selection& selection, RunContext& context, const BuildRequest& request,
                  const EventSink& sink) {
  const auto start = std::chrono::steady_clock::now();
  const auto run = run_recipes(selection.binaries, context, sink,
                               {RecipeSteps::Depth::build, request.keep_going, publish});

  BuildResult result;
  Report& report = result.report;
  report.failures = selection.failures;
  for (const Report::Failure& failure : selection.failures)
    result.failures.push_back(Failure::of(failure.error));
  for (const StepFailure& failure : run->progress.failures()) {
    report.failures.push_back(failure.reported);
    result.failures.push_back(failure.error);
  }
  report.cancelled = context.cancellation.requested();
  for (const Event& notice : notices_of(*run)) report.notices.push_back(notice.step + ": " + notice.text);
  for (const RecipeSteps& recipe : run->recipes) add_jobs(recipe, start, report);
  result.unwatched = context.build_log.notes();
  if (request.list_inputs) {
    InputList list = list_inputs(*run);
    report.inputs = std::move(list.inputs);
    result.absent = std::move(list.absent);
  }
  try {
    const std::vector<PublishedKernel> kernels = kernels_of(run->recipes);
    for (const PublishedKernel& published : kernels) {
      if (!published.kernel.files.empty()) report.binaries.push_back(published.kernel);
    }
    remove_stale(selection.output_dir, kernels);
    remove_leftovers(run->recipes);
    if (!report.binaries.empty()) write_indexes(selection, request.layout);
    for (const RecipeSteps& recipe : run->recipes)
      tell_observer(recipe, run->progress.failures(), recipe.published.has_value());
  } catch (const Error& error) {
    report.failures.push_back({{}, error});
    result.failures.push_back(Failure::of(error));
  }
  return result;
}

BuiltBinary build_one(Selection& selection, RunContext& context, const EventSink& sink) {
  while (selection.binaries.size() > 1) selection.binaries.pop_back();
  BuiltBinary built;
  RecipeOptions options;
  options.when_made = [&](RecipeSteps& recipe, Artifacts& artifacts) {
    built.bytes = artifacts.contents(recipe.artifact_of(binary_of(recipe)));
    if (recipe.binary().output_folder.empty()) return;
    publish(recipe, artifacts);
    built.file = join_path(recipe.binary().output_folder, binary_of(recipe).name);
  };
  built.run = run_recipes(selection.binaries, context, sink, options);
  const std::vector<StepFailure>& failures = built.run->progress.failures();
  tell_observer(built.run->recipes.at(0), failures, failures.empty() && !built.bytes.empty());
  throw_if_cancelled(context.cancellation);
  if (!failures.empty()) throw BuildError(failures.front());
  for (const Event& notice : notices_of(*built.run)) built.run->progress.emit(notice);
  return built;
}

}  // namespace kiln
