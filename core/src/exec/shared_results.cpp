#include "exec/shared_results.h"

#include <unistd.h>

#include <algorithm>

namespace kiln {

SharedResults::SharedResults(RunContext& context, KeyWriter& keys) : context_(context), keys_(keys) {
  if (context.remote != nullptr && context.store != nullptr)
    remote_.emplace(*context.remote, *context.store, context.cancellation);
}

void SharedResults::expect(const Step& step) {
  if (!remote_ || step.is_text()) return;
  const std::lock_guard lock(expected_mutex_);
  expected_.insert(&step);
}

void SharedResults::withdraw(const Step& step) {
  if (!remote_) return;
  const std::lock_guard lock(expected_mutex_);
  expected_.erase(&step);
}

std::vector<SharedResults::Question> SharedResults::take_expected() {
  std::unique_lock lock(expected_mutex_);
  const std::unordered_set<const Step*> steps = std::exchange(expected_, {});
  lock.unlock();
  std::vector<Question> questions;
  questions.reserve(steps.size() + 1);
  for (const Step* step : steps) questions.push_back({step, keys_.describe(*step)});
  return questions;
}

const SharedManifest* SharedResults::answer(const std::string& description) {
  const std::lock_guard lock(answers_mutex_);
  const auto found = answers_.find(description);
  return found == answers_.end() ? nullptr : &found->second;
}

/// One request gets the manifests, and one more what their newest entries are sure to need.
void SharedResults::ask(const std::vector<Question>& questions) {
  const std::lock_guard lock(answers_mutex_);
  std::vector<const Step*> steps;
  std::vector<std::string> descriptions;
  for (const auto& [step, description] : questions) {
    if (answers_.count(description) != 0) continue;
    steps.push_back(step);
    descriptions.push_back(description);
  }
  std::vector<SharedManifest> manifests = remote_->load(descriptions);
  std::vector<Digest> needed;
  for (std::size_t i = 0; i < steps.size(); ++i) {
    const SharedManifest& manifest =
        answers_.try_emplace(std::move(descriptions[i]), std::move(manifests[i])).first->second;
    if (manifest.empty()) continue;
    const Entry& newest = manifest.front().entry;
    needed.push_back(newest.footprint);
    // What the last stages make is published. The rest is read only if a later step misses.
    if (steps[i]->stage < Stage::link) continue;
    for (const Entry::Output& output : newest.outputs) needed.push_back(output.blob);
  }
  download_missing(std::move(needed));
}

bool SharedResults::is_local(const Digest& blob) const {
  return ::access(context_.store->path_of(Store::Area::blobs, blob).c_str(), F_OK) == 0;
}

void SharedResults::download_missing(std::vector<Digest> blobs) {
  const auto not_needed = [&](const Digest& blob) { return !blob || is_local(blob); };
  blobs.erase(std::remove_if(blobs.begin(), blobs.end(), not_needed), blobs.end());
  remote_->download(blobs);
}

bool SharedResults::offer(const Step& step, const std::string& description,
                          const std::function<bool(const Entry&)>& accept) {
  if (!step.is_shareable || !reads()) return false;
  if (answer(description) == nullptr) {
    std::vector<Question> questions = take_expected();
    questions.push_back({&step, description});
    ask(questions);
  }
  const SharedManifest& manifest = *answer(description);
  const auto is_taken = [&](const SharedEntry& shared) {
    if (!accept(shared.entry)) return false;
    context_.store->add(description, shared.entry, shared.peak_memory);
    return true;
  };
  if (manifest.empty()) return false;
  if (is_taken(manifest.front())) return true;

  std::vector<Digest> footprints;
  for (const SharedEntry& shared : manifest) footprints.push_back(shared.entry.footprint);
  download_missing(std::move(footprints));
  return std::any_of(manifest.begin() + 1, manifest.end(), is_taken);
}

bool SharedResults::fetch(const Artifact& output) {
  if (!output.maker->is_shareable || !reads()) return false;
  if (!remote_->knows(output.digest())) ask({{output.maker, keys_.describe(*output.maker)}});
  remote_->download({output.digest()});
  return true;
}

void SharedResults::fetch_inputs(const Step& step) {
  if (!remote_) return;
  std::vector<Digest> blobs;
  std::vector<Question> questions;
  for (const auto& [path, input] : step.inputs) {
    if (input == nullptr || input->maker->is_text()) continue;
    const std::lock_guard lock(input->maker->mutex);
    if (input->on_disk || is_local(input->digest())) continue;
    blobs.push_back(input->digest());
    // An earlier run may have kept the result but had no need of its bytes.
    if (!remote_->knows(input->digest())) questions.push_back({input->maker, keys_.describe(*input->maker)});
  }
  if (blobs.empty() || !reads()) return;
  ask(questions);
  remote_->download(blobs);
}

void SharedResults::share(const Step& step, const std::string& description, const Entry& entry) {
  if (remote_ && step.is_shareable) remote_->upload(description, entry, step.result->peak_memory);
}

}  // namespace kiln
