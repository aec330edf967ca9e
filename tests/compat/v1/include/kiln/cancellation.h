#pragma once

#include <atomic>
#include <memory>

namespace kiln {

/// Asks work to stop. Copies share one flag.
class Cancellation {
 public:
  /// Safe to call from any thread, and from a signal handler.
  void request() const noexcept { *requested_ = true; }
  bool requested() const noexcept { return *requested_; }

 private:
  std::shared_ptr<std::atomic<bool>> requested_ = std::make_shared<std::atomic<bool>>(false);
};

}  // namespace kiln
