#pragma once

#include <atomic>

namespace kiln {

/// A static that is made on first use. Unlike a plain one it takes no lock, which a forked child could find
/// held, and it is never destroyed, so other threads may use it while the program exits.
template <typename T>
class MadeOnce {
 public:
  template <typename Make>
  const T& get(Make make) {
    const T* known = value_;
    if (known != nullptr) return *known;
    const T* fresh = new T(make());
    if (value_.compare_exchange_strong(known, fresh)) return *fresh;
    delete fresh;
    return *known;
  }
  const T& get() {
    return get([] { return T(); });
  }

 private:
  std::atomic<const T*> value_{nullptr};
};

}  // namespace kiln
