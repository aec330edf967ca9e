#include "pipeline/recipe_steps.h"

#include <unistd.h>

#include <algorithm>

#include "pipeline/forwarding_recipe.h"
#include "support/text.h"

namespace kiln {

void RecipeSteps::start(std::function<void()> when_made) {
  executor_.start(binary_.scope, [this, when_made = std::move(when_made)](Executor::Chain& chain) {
    chain_ = &chain;
    binary_.recipe->discover(*this);
    chain.finally([this, when_made](Executor::Chain& discovered) {
      after_discovery();
      discovered.finally([when_made](Executor::Chain&) { when_made(); });
    });
  });
}

void RecipeSteps::after_discovery() {
  for (const Stage stage : kStagesAfterDiscovery) {
    stage_ = stage;
    add_stage(*binary_.recipe, stage, *this);
  }
}

void RecipeSteps::add(std::variant<Job, Task> work) {
  if (stage_ == Stage::compile && ++compiles_ > kMaxVariants) {
    throw Error(ErrorKind::configuration, binary_.unit->where,
                "the kernel is past the limit of " + std::to_string(kMaxVariants) + " variants");
  }
  if (!only_lists()) return steps_.push_back(&chain_->add(stage_, std::move(work)));
  Step& step = listed_.emplace_back();
  step.prepare(binary_.scope, stage_, std::move(work));
  // The proof of a prefix reads the generated headers.
  for (auto& [path, artifact] : step.inputs) artifact = chain_->artifact(*path);
  steps_.push_back(&step);
}

void RecipeSteps::write(const Path& file, std::string text) {
  chain_->add_text(file, std::move(text));
  if (binary_.is_exported && file.root == Root::work)
    chain_->artifact(file)->executable = ::access(binary_.scope.roots.absolute(file).c_str(), X_OK) == 0;
}

void RecipeSteps::then(std::vector<Path> files, Continuation next) {
  if (only_lists()) return;
  chain_->after(files, [this, files, next = std::move(next), stage = stage_](Executor::Chain& chain) {
    std::vector<std::string> contents;
    for (const Path& file : files) {
      Artifact* artifact = chain.artifact(file);
      if (artifact == nullptr) files_seen_.push_back(file);
      contents.push_back(artifact != nullptr ? executor_.runner().artifacts().contents(*artifact)
                                             : read_file(binary_.scope.roots.absolute(file)));
    }
    stage_ = stage;
    next(*this, contents);
  });
}

Artifact& RecipeSteps::artifact_of(const Publication& publication) const {
  Artifact* artifact = chain_->artifact(publication.file);
  if (artifact == nullptr)
    throw Error(ErrorKind::toolchain,
                "the toolchain publishes " + publication.file.name + ", which no step makes");
  return *artifact;
}

void RecipeSteps::publish(const Path& file, std::string name) {
  const std::vector<std::string_view> parts = split(name, "/");
  if (parts.empty() || name[0] == '/' || std::find(parts.begin(), parts.end(), "..") != parts.end()) {
    throw Error(ErrorKind::configuration, binary_.unit->where,
                "'" + name + "' would be written outside the output folder");
  }
  claims_.claim(join_path(binary_.output_folder, name), binary_.scope.binary, binary_.named_output(name));
  publications_.push_back({file, std::move(name)});
}

}  // namespace kiln
