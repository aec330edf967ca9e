#include "cache/key_lock.h"

#include <fcntl.h>

#include <thread>

#include "support/waiting.h"

namespace kiln {

KeyLock::~KeyLock() {
  // Closing is not enough: a tool that is being started shares the open file for a moment.
  struct flock whole_file {};
  whole_file.l_type = F_UNLCK;
  if (file_) ::fcntl(file_->get(), F_OFD_SETLK, &whole_file);
}

std::optional<KeyLock> KeyLock::try_acquire(const Store& store, const Digest& key) {
  // Each key is one byte of a single empty file, so there is nothing to clean up.
  UninheritedFd file = store.open_shared("locks");
  if (!try_lock_byte(*file, key.low >> 2)) return std::nullopt;
  return KeyLock(std::move(file));
}

KeyLock KeyLock::acquire(const Store& store, const Digest& key, const Cancellation& cancellation) {
  for (;;) {
    if (std::optional<KeyLock> lock = try_acquire(store, key)) return std::move(*lock);
    throw_if_cancelled(cancellation);
    std::this_thread::sleep_for(kPollInterval / 2);
  }
}

}  // namespace kiln
