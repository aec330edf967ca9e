#include "cache/key_lock.h"

#include <fcntl.h>

#include <cerrno>
#include <thread>

#include "support/waiting.h"

namespace kiln {

bool try_lock_byte(const Fd& file, std::uint64_t offset) {
  struct flock range {};
  range.l_type = F_WRLCK;
  range.l_whence = SEEK_SET;
  range.l_start = static_cast<off_t>(offset);
  range.l_len = 1;
  return ::fcntl(file.get(), F_OFD_SETLK, &range) == 0 || (errno != EAGAIN && errno != EACCES);
}

KeyLock::~KeyLock() {
  // Closing is not enough: a child that the host forked meanwhile shares the open file.
  struct flock whole_file {};
  whole_file.l_type = F_UNLCK;
  if (file_) ::fcntl(file_.get(), F_OFD_SETLK, &whole_file);
}

std::optional<KeyLock> KeyLock::try_acquire(const Store& store, const Digest& key) {
  // Each key is one byte of a single empty file, so there is nothing to clean up.
  Fd file = store.open_shared("locks");
  if (!try_lock_byte(file, key.low >> 2)) return std::nullopt;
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
