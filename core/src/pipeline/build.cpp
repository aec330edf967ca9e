#include <algorithm>
#include <set>

#include "pipeline/input_list.h"
#include "pipeline/pipeline.h"
#include "pipeline/publish.h"
#include "support/text.h"

namespace kiln {
namespace {

struct Binary {
  RecipeSteps steps;
  std::optional<std::vector<std::string>> files;  ///< Set once it is published.
};

void add_notices(const Step& step, const Target& target, Report& report, std::set<std::string>& seen) {
  const StepResult& result = *step.result;
  if (!result.notice.empty()) report.notices.push_back(step.label + ": " + result.notice);
  for (const std::string& notable : target.profile->notable_warnings()) {
    if (!contains(result.err, notable)) continue;
    for (const std::string_view line : split(result.err, "\n")) {
      const bool is_diagnostic = contains(line, "warning") && contains(line, notable);
      if (is_diagnostic && seen.emplace(line).second)
        report.notices.push_back(step.scope->label() + ": " + std::string(line));
    }
  }
}

void tell_observer(const Binary& binary, const Report& report) {
  const BinaryToBuild& built = binary.steps.binary();
  Observer* observer = built.recipe->observer();
  if (observer == nullptr) return;
  for (const Step* step : binary.steps.steps()) {
    const Job* job = step->job();
    if (job == nullptr) continue;
    const StepName name = name_of(built.scope, step);
    const auto failure =
        std::find_if(report.failures.begin(), report.failures.end(), [&](const Report::Failure& f) {
          return std::tie(f.step.binary, f.step.soc, f.step.stage, f.step.variant) ==
                 std::tie(name.binary, name.soc, name.stage, name.variant);
        });
    if (!step->result && failure == report.failures.end()) continue;
    const std::string output =
        step->result ? step->result->out + step->result->err + step->result->notice : failure->error.output();
    observer->ran(step->stage, command_of(job->program, job->args, built.scope.roots), output);
  }
  observer->finished(binary.files.has_value());
}

/// Reports each kernel and SoC whose binaries were all published, and removes what it no longer has.
void gather_kernels(const std::deque<Binary>& binaries, const Selection& selection, Report& report) {
  for (auto first = binaries.begin(); first != binaries.end();) {
    const BinaryToBuild& binary = first->steps.binary();
    Report::Binary kernel{binary.unit->name, binary.scope.soc};
    bool whole = true;
    for (; first != binaries.end() && first->steps.binary().unit == binary.unit; ++first) {
      whole = whole && first->files;
      if (first->files) kernel.files.insert(kernel.files.end(), first->files->begin(), first->files->end());
    }
    if (whole) remove_stale(selection.output_dir, kernel, binary.unit->layout);
    if (!kernel.files.empty()) report.binaries.push_back(std::move(kernel));
  }
}

void write_indexes(const Selection& selection, const std::string& layout) {
  for (const Target* target : selection.targets) {
    for (const auto& [name, text] : target->toolchain->index(layout, selection.output_dir)) {
      update_file(join_path(selection.output_dir, name), text);
    }
  }
}

}  // namespace

Report build(Selection& selection, RunContext& context, const BuildRequest& request, const EventSink& sink) {
  const auto start = std::chrono::steady_clock::now();
  Progress progress(sink);
  Executor executor(context, progress, request.keep_going);
  std::deque<Binary> binaries;
  for (BinaryToBuild& wanted : selection.binaries) {
    Binary& binary = binaries.emplace_back(Binary{{wanted, executor, progress, RecipeSteps::Depth::build}});
    binary.steps.start(
        [&](Executor::Chain& chain) { binary.files = publish(binary.steps, chain, executor.runner()); });
  }
  executor.run();

  Report report;
  report.failures = progress.take_failures();
  report.cancelled = context.cancellation.requested();
  std::set<std::string> seen;
  for (const Binary& binary : binaries) {
    for (const Step* step : binary.steps.steps()) {
      if (!step->result || step->job() == nullptr) continue;
      const StepResult& result = *step->result;
      const auto offset = std::chrono::duration_cast<std::chrono::microseconds>(result.start - start);
      report.jobs.push_back({name_of(*step->scope, step), result.cached, result.notice, offset, result.time,
                             result.peak_memory});
      add_notices(*step, *binary.steps.binary().target, report, seen);
    }
  }
  if (request.list_inputs) {
    InputList inputs(context);
    for (const Binary& binary : binaries) inputs.add(binary.steps);
    report.inputs = inputs.take();
  }
  try {
    gather_kernels(binaries, selection, report);
    if (!report.binaries.empty()) write_indexes(selection, request.layout);
    for (const Binary& binary : binaries) tell_observer(binary, report);
  } catch (const Error& error) {
    report.failures.push_back({{}, error});
  }
  return report;
}

}  // namespace kiln
