#pragma once

#include <atomic>
#include <chrono>

namespace kiln {

/// Places one request's processes in the queue for slots: first those that someone waits for, and among
/// equals those of the older request.
struct Priority {
  std::atomic<bool> is_awaited{false};
  const std::chrono::steady_clock::time_point since = std::chrono::steady_clock::now();
};

}  // namespace kiln
