#pragma once

#include <sys/types.h>

#include <optional>
#include <string>
#include <string_view>
#include <utility>

namespace kiln {

/// Owns a file descriptor.
class Fd {
 public:
  explicit Fd(int fd = -1) : fd_(fd) {}
  Fd(Fd&& other) noexcept : fd_(std::exchange(other.fd_, -1)) {}
  Fd& operator=(Fd&& other) noexcept {
    std::swap(fd_, other.fd_);
    return *this;
  }
  ~Fd();

  /// Opens close-on-exec. The result is false, and errno set, if that fails.
  static Fd open(const std::string& path, int flags, mode_t mode = 0600);

  int get() const { return fd_; }
  explicit operator bool() const { return fd_ >= 0; }
  std::optional<std::string> read_all() const;

 private:
  int fd_;
};

/// Throws an io Error such as "cannot write PATH: No space left on device", from errno.
[[noreturn]] void throw_io_error(std::string_view action, const std::string& path);

std::optional<std::string> try_read_file(const std::string& path);
std::string read_file(const std::string& path);

std::string_view parent_of(std::string_view path);
std::string_view name_of(std::string_view path);
std::string join_path(std::string_view folder, std::string_view name);

/// Creates `folder` and its parents. The umask applies to `mode`.
void make_folders(const std::string& folder, mode_t mode = 0777);

/// Publishes by rename, so a reader sees the old file or the new one and never a part.
/// What was not committed is removed.
class AtomicFile {
 public:
  explicit AtomicFile(std::string path);
  AtomicFile(AtomicFile&& other) noexcept
      : path_(std::move(other.path_)), temporary_(std::exchange(other.temporary_, {})) {}
  ~AtomicFile();

  const std::string& path() const { return path_; }
  /// Where to write. It lies beside the final path and has the same extension.
  const std::string& temporary() const { return temporary_; }
  /// Writes the temporary file, creating its folder if need be.
  void write(std::string_view contents, mode_t mode = 0666) const;
  /// Makes the temporary file a hard link to `source`, or a copy where no link can be. Nobody may write to
  /// either from then on.
  void link(const std::string& source) const;
  void commit();

 private:
  std::string path_;
  std::string temporary_;
};

void write_file(const std::string& path, std::string_view contents, mode_t mode = 0666);

/// A private folder that is removed with all that it holds.
class TemporaryFolder {
 public:
  explicit TemporaryFolder(const std::string& parent);
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;
  ~TemporaryFolder();

  const std::string& path() const { return path_; }

 private:
  std::string path_;
};

}  // namespace kiln
