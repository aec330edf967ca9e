#pragma once

#include <deque>
#include <mutex>
#include <optional>

#include "kiln/session.h"

namespace kiln::c {

/// Thread-safe.
class EventQueue {
 public:
  void push(const Event& event) {
    const std::lock_guard lock(mutex_);
    events_.push_back(event);
  }

  std::optional<Event> pop() {
    const std::lock_guard lock(mutex_);
    if (events_.empty()) return std::nullopt;
    Event event = std::move(events_.front());
    events_.pop_front();
    return event;
  }

 private:
  std::mutex mutex_;
  std::deque<Event> events_;
};

}  // namespace kiln::c
