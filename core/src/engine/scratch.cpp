#include "engine/scratch.h"

#include "support/digest.h"
#include "support/waiting.h"

namespace kiln {

Scratch::Folder::Folder(Scratch& scratch, std::string_view request, const Cancellation& cancellation)
    : state_(*scratch.state_) {
  const std::string name = Digest::of(request).hex();
  std::unique_lock lock(state_.mutex);
  if (!state_.root || !is_folder(state_.root->path()))
    state_.root.emplace(temporary_root(scratch.environment_));
  path_ = real_path(join_path(state_.root->path(), name));
  while (!state_.in_use.insert(path_).second) {
    throw_if_cancelled(cancellation);
    state_.released.wait_until(lock, std::chrono::system_clock::now() + kPollInterval);
  }
}

Scratch::Folder::~Folder() {
  remove_tree(path_);
  const std::lock_guard lock(state_.mutex);
  state_.in_use.erase(path_);
  state_.released.notify_all();
}

}  // namespace kiln
