#include "exec/twin_survey.h"

namespace kiln {
namespace {

/// With two, one key that looks at the dtype does not hide the others' twins.
constexpr std::size_t kSamples = 2;

}  // namespace

bool TwinSurvey::is_sample(const Step& step) {
  std::set<const Step*>& samples = binaries_[step.scope].samples;
  if (samples.size() < kSamples) samples.insert(&step);
  return samples.count(&step) != 0;
}

bool TwinSurvey::should_wait(const Step& step) {
  const Siblings& siblings = step.scope->siblings;
  if (siblings.count == 1 || siblings.count == Siblings::kInOtherProcesses || step.stage != Stage::compile)
    return false;
  const std::lock_guard lock(mutex_);
  return !is_sample(step) && !binaries_[step.scope].has_twin &&
         sources_[siblings.source].surveyed < siblings.count;
}

bool TwinSurvey::may_have_a_twin(const Step& step) {
  const Siblings& siblings = step.scope->siblings;
  if (siblings.count == 1) return false;
  const std::lock_guard lock(mutex_);
  return step.stage != Stage::compile || is_sample(step) || binaries_[step.scope].has_twin ||
         sources_[siblings.source].surveyed < siblings.count;
}

void TwinSurvey::report(const Step& step, const std::string& key) {
  if (step.scope->siblings.count == 1 || step.stage != Stage::compile) return;
  const std::lock_guard lock(mutex_);
  Binary& binary = binaries_[step.scope];
  Source& source = sources_[step.scope->siblings.source];
  if (!key.empty()) {
    Binary& first = *source.keys.try_emplace(Digest::of(key), &binary).first->second;
    if (&first != &binary) first.has_twin = binary.has_twin = true;
  }
  if (is_sample(step) && binary.reported.insert(&step).second && binary.reported.size() == kSamples)
    ++source.surveyed;
}

}  // namespace kiln
