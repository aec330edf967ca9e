#include "pipeline/export/split_recipe.h"

#include <algorithm>

#include "gnu/compiler_line.h"
#include "gnu/depfile.h"
#include "pipeline/publish.h"
#include "support/text.h"

namespace kiln {
namespace {

Path command_record_file() {
  return work_file("kiln-commands.txt");
}

bool reads_any(const Step& step, const std::set<std::string>& work_files) {
  return std::any_of(step.inputs.begin(), step.inputs.end(), [&](const auto& input) {
    return input.first->root == Root::work && work_files.count(input.first->name) != 0;
  });
}

/// A depfile would name these relative to the project, which is not where the other build system runs.
void make_project_paths_absolute(Args& args, const Roots& roots) {
  for (Arg& arg : args) {
    if (arg.path.root == Root::project) arg.path = {Root::none, roots.absolute(arg.path)};
  }
}

}  // namespace

std::vector<Path> SplitRecipe::prepared_files() const {
  std::vector<Path> files = {command_record_file()};
  for (const std::string& name : sources_) files.push_back(work_file(name));
  return files;
}

void SplitRecipe::run(Job job) {
  const Scope unnamed;
  Step step;
  step.prepare(unnamed, stage_, job);
  // -MD does not list such a file as a response file.
  const bool trackable =
      job.dependencies == Dependencies::declared ||
      (job.dependencies == Dependencies::compiler && !find_option(job.args, gnu::kReadsFile));
  if (trackable && !reads_any(step, late_outputs_)) return export_job(std::move(job), step);
  for (const Artifact& output : step.outputs) late_outputs_.insert(output.path.name);
  if (part_ == Part::finish) return steps_->run(std::move(job));
  if (stage_ == Stage::compile) kept_compiles_.push_back(std::move(job));
}

void SplitRecipe::run(Task task) {
  const bool is_late = std::any_of(task.inputs.begin(), task.inputs.end(), [&](const Path& input) {
    return input.root == Root::work &&
           exported_outputs_.count(input.name) + late_outputs_.count(input.name) != 0;
  });
  if (is_late) late_outputs_.insert(task.output.name);
  if (!is_late || part_ == Part::finish) steps_->run(std::move(task));
}

void SplitRecipe::then(std::vector<Path> files, Continuation next) {
  if (part_ == Part::finish) steps_->then(std::move(files), std::move(next));
}

void SplitRecipe::publish(const Path& file, std::string name) {
  published_.push_back(name);
  if (part_ == Part::finish) steps_->publish(file, std::move(name));
}

void SplitRecipe::export_job(Job job, const Step& step) {
  for (const auto& [path, artifact] : step.inputs) {
    if (path->root == Root::work && exported_outputs_.count(path->name) == 0) sources_.insert(path->name);
  }
  for (const Artifact& output : step.outputs) {
    exported_outputs_.insert(output.path.name);
    if (part_ != Part::finish) continue;
    std::optional<std::string> bytes = try_read_file(roots_.absolute(output.path));
    if (!bytes) {
      throw Error(ErrorKind::toolchain, "the exported build did not make " + roots_.absolute(output.path) +
                                            "; if it is out of date, export it again with 'kiln plan'");
    }
    steps_->write(output.path, std::move(*bytes));
  }
  make_project_paths_absolute(job.args, roots_);
  if (job.dependencies == Dependencies::compiler) {
    const Path& first = step.outputs.at(0).path;
    append(job.args, {"-MD", "-MP", "-MT", escape_for_make(roots_.absolute(first)), "-MF",
                      Arg::text_output({first.root, first.name + ".d"})});
  }
  exported_.push_back({stage_, std::move(job)});
}

void SplitRecipe::add_steps(Stage stage, Steps& steps) {
  if (stage == Stage::discover) return forward(stage, steps);
  steps_ = &steps;
  stage_ = stage;
  forward(stage, *this);
  if (stage != Stage::describe || part_ == Part::list) return;
  const std::vector<Path> files = prepared_files();
  steps.then({files.begin() + 1, files.end()},
             [this](Steps&, const auto& sources) { record_commands(sources); });
}

/// Records what was exported, so that outputs made from other commands or sources are never published.
void SplitRecipe::record_commands(const std::vector<std::string>& sources) const {
  std::string record = "kiln exported 1\n";
  for (const auto& [stage, job] : exported_)
    record += shell_line(command_of(job.program, job.args, roots_)) + "\n";
  auto text = sources.begin();
  for (const std::string& name : sources_) {
    record += Digest::of(*text).hex() + " " + name + "\n";
    if (part_ == Part::prepare) update_file(roots_.absolute(work_file(name)), *text);
    ++text;
  }
  const std::string file = roots_.absolute(command_record_file());
  if (part_ == Part::prepare) return update_file(file, record);
  if (try_read_file(file) != record) {
    throw Error(ErrorKind::configuration,
                "the exported build is out of date, or was exported in another environment; export it again "
                "with 'kiln plan'");
  }
}

}  // namespace kiln
