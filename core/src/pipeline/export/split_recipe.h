#pragma once

#include <memory>
#include <set>
#include <string>
#include <vector>

#include "exec/step.h"
#include "pipeline/forwarding_recipe.h"

namespace kiln {

/// Divides a recipe between kiln and another build system. That one gets each job that is known once
/// discovery is done and whose inputs it can track. kiln keeps what comes before those, and what comes after.
class SplitRecipe final : public ForwardingRecipe, private Steps {
 public:
  enum class Part {
    prepare,  ///< Write the sources that the exported jobs read.
    list,     ///< Only list the exported jobs.
    finish,   ///< Take their outputs from the disk, and do the rest.
  };

  struct ExportedJob {
    Stage stage;
    Job job;  ///< It writes a depfile if it is a compile.
  };

  /// `roots` outlives this.
  SplitRecipe(std::unique_ptr<Recipe> recipe, const Roots& roots, Part part)
      : ForwardingRecipe(std::move(recipe)), roots_(roots), part_(part) {}

  const std::vector<ExportedJob>& exported_jobs() const { return exported_; }
  /// The compiles that stay with kiln, as only watching shows what they read.
  const std::vector<Job>& kept_compiles() const { return kept_compiles_; }
  /// The files that `prepare` writes. The first changes whenever a exported job does.
  std::vector<Path> prepared_files() const;
  /// The names that it publishes, as far as they are known before any exported job has run.
  const std::vector<std::string>& published_names() const { return published_; }

  /// It would see only a part of the commands.
  Observer* observer() override { return nullptr; }

 private:
  void add_steps(Stage stage, Steps& steps) override;
  void run(Job job) override;
  void run(Task task) override;
  void write(const Path& file, std::string text) override { steps_->write(file, std::move(text)); }
  void then(std::vector<Path> files, Continuation next) override;
  void publish(const Path& file, std::string name) override;
  void warn(std::string message) override { steps_->warn(std::move(message)); }

  void export_job(Job job, const Step& step);
  void record_commands(const std::vector<std::string>& sources) const;

  const Roots& roots_;
  const Part part_;
  Steps* steps_ = nullptr;
  Stage stage_ = Stage::generate;
  std::vector<ExportedJob> exported_;
  std::vector<Job> kept_compiles_;
  std::vector<std::string> published_;
  // Files of the work folder: those that exported jobs read from kiln, that they make, and that wait for
  // them.
  std::set<std::string> sources_;
  std::set<std::string> exported_outputs_;
  std::set<std::string> late_outputs_;
};

}  // namespace kiln
