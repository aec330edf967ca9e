#include "pch/preparation.h"

#include <deque>

namespace kiln {
namespace {

/// Beside the build's own files, which other machines can reach if they run its jobs.
std::string scratch_parent(const Step& step) {
  const std::string& folder = step.scope->roots[Root::work];
  make_folders(folder);
  return folder;
}

}  // namespace

Preparation::Preparation(const Step& user, StepRunner& runner)
    : runner_(runner), folder_(scratch_parent(user), kTemporaryFolderStem), scope_(*user.scope) {
  scope_.roots.bind(Root::work, folder_.path());
  scope_.retry_policy = [] { return RetryPolicy{RetryPolicy::Mode::never}; };
  scope_.prepares_for = &user;
  scope_.work_is_temporary = true;
}

std::optional<StepResult> Preparation::run(Job job, const std::vector<Text>& inputs,
                                           IfNotCached if_not_cached) const {
  Step step;
  step.prepare(scope_, Stage::compile, std::move(job));
  step.is_shareable =
      false;  // A prefix is tens of megabytes, which every variant would wait to see uploaded.
  std::deque<Step> texts;
  for (const Text& input : inputs) {
    texts.emplace_back().prepare_text(scope_, input.file, input.contents);
    for (auto& [path, artifact] : step.inputs) {
      if (*path == input.file) artifact = &texts.back().outputs.at(0);
    }
  }
  const bool is_made = if_not_cached == IfNotCached::run ? runner_.execute(step, StepRunner::IfBusy::wait)
                                                         : runner_.replay(step, StepRunner::Restore::all);
  return is_made ? step.result : std::nullopt;
}

bool is_accident(const Error& error) {
  return error.kind() == ErrorKind::io || error.kind() == ErrorKind::killed ||
         error.kind() == ErrorKind::timeout;
}

}  // namespace kiln
