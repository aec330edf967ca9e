#pragma once

#include <memory>

#include "support/file.h"
#include "support/fork.h"

namespace kiln {

/// A descriptor that a forked child closes at once. A lock on it then ends with this process.
class UninheritedFd {
 public:
  /// No fork happens between `open` and the moment from which a child would close its result.
  template <typename Open>
  explicit UninheritedFd(Open open) {
    const ForkGuard guard;
    state_ = std::make_unique<State>(open());
  }
  UninheritedFd(UninheritedFd&&) = default;
  ~UninheritedFd() {
    const ForkGuard guard;
    state_.reset();
  }

  /// False once it has been moved from, or if it could not be opened.
  explicit operator bool() const { return state_ && state_->file; }
  const Fd& operator*() const { return state_->file; }
  const Fd* operator->() const { return &state_->file; }

 private:
  struct State {
    explicit State(Fd opened) : file(std::move(opened)) {}

    Fd file;
    InForkedChild closer{[this] { file = Fd(); }};
  };

  std::unique_ptr<State> state_;
};

}  // namespace kiln
