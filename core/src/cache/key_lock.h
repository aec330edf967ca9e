#pragma once

#include <optional>

#include "cache/store.h"
#include "kiln/cancellation.h"

namespace kiln {

/// Keeps other threads and processes from making the same result. The kernel drops it when its owner
/// dies. Where locks do not work it is granted to everyone, which only costs duplicate work.
class KeyLock {
 public:
  KeyLock(KeyLock&&) = default;
  ~KeyLock();

  /// Nothing if another holds the key.
  static std::optional<KeyLock> try_acquire(const Store& store, const Digest& key);
  static KeyLock acquire(const Store& store, const Digest& key, const Cancellation& cancellation);

 private:
  explicit KeyLock(UninheritedFd file) : file_(std::move(file)) {}

  UninheritedFd file_;
};

}  // namespace kiln
