#pragma once

#include <string>
#include <vector>

#include "exec/executor.h"
#include "pipeline/progress.h"
#include "pipeline/selection.h"

namespace kiln {

/// Takes one recipe through the stages, and passes its steps to the executor.
class RecipeSteps final : public Steps {
 public:
  struct Publication {
    Path file;
    std::string name;  ///< Below the SoC's output folder.
  };

  enum class Depth { plan, build };

  RecipeSteps(BinaryToBuild& binary, Executor& executor, Progress& progress, OutputClaims& claims,
              Depth depth)
      : binary_(binary), executor_(executor), progress_(progress), claims_(claims), depth_(depth) {}

  /// `when_made` is called once every step has succeeded. In a plan, only those of discovery run.
  void start(std::function<void()> when_made);

  const BinaryToBuild& binary() const { return binary_; }
  /// Jobs and tasks, in the order given.
  const std::vector<const Step*>& steps() const { return steps_; }
  const std::vector<Publication>& publications() const { return publications_; }
  Artifact& artifact_of(const Publication& publication) const;
  /// The files that the recipe asked to see, which no step makes.
  const std::vector<Path>& files_seen() const { return files_seen_; }

  /// Absolute paths, set once they are all in place.
  std::optional<std::vector<std::string>> published;

  void run(Job job) override { add(std::move(job)); }
  void run(Task task) override { add(std::move(task)); }
  void write(const Path& file, std::string text) override;
  void then(std::vector<Path> files, Continuation next) override;
  void publish(const Path& file, std::string name) override;
  void warn(std::string message) override { progress_.warn(binary_.scope, message); }

 private:
  void add(std::variant<Job, Task> work);
  void after_discovery();
  bool only_lists() const { return depth_ == Depth::plan && stage_ != Stage::discover; }

  BinaryToBuild& binary_;
  Executor& executor_;
  Progress& progress_;
  OutputClaims& claims_;
  const Depth depth_;
  Executor::Chain* chain_ = nullptr;
  Stage stage_ = Stage::discover;
  std::size_t compiles_ = 0;
  std::vector<const Step*> steps_;
  std::deque<Step> listed_;
  std::vector<Publication> publications_;
  std::vector<Path> files_seen_;
};

}  // namespace kiln
