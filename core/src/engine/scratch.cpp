#include "engine/scratch.h"

#include "support/digest.h"
#include "support/waiting.h"

namespace kiln {

Scratch::Folder::Folder(Scratch& scratch, std::string_view request, const Cancellation& cancellation)
    : scratch_(scratch) {
  const std::string name = Digest::of(request).hex();
  std::unique_lock lock(scratch.mutex_);
  if (!scratch.root_) scratch.root_.emplace(scratch.parent_);
  path_ = real_path(join_path(scratch.root_->path(), name));
  while (!scratch.in_use_.insert(path_).second) {
    throw_if_cancelled(cancellation);
    scratch.released_.wait_until(lock, std::chrono::system_clock::now() + kPollInterval);
  }
}

Scratch::Folder::~Folder() {
  remove_tree(path_);
  const std::lock_guard lock(scratch_.mutex_);
  scratch_.in_use_.erase(path_);
  scratch_.released_.notify_all();
}

}  // namespace kiln
