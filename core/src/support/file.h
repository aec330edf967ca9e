#pragma once

#include <sys/types.h>

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "kiln/environment.h"
#include "support/filesystem.h"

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

/// The reading end and the writing end, both close-on-exec.
std::pair<Fd, Fd> make_pipe(int flags = 0);

/// Locks one byte through an open file description. False only if another holds it.
bool try_lock_byte(const Fd& file, std::uint64_t offset);

/// Throws an io Error such as "cannot write PATH: No space left on device", from errno.
[[noreturn]] void throw_io_error(std::string_view action, const std::string& path);

std::optional<std::string> try_read_file(const std::string& path);
std::string read_file(const std::string& path);
/// To the nanosecond. The start of the epoch for a file that is missing.
std::chrono::system_clock::time_point modification_time(const std::string& path);
/// Sets that time to now.
void touch(const std::string& path);
/// The first four bytes of a file, which tell a script from a program.
std::string magic_of(const std::string& file);

std::string_view parent_of(std::string_view path);
std::string_view name_of(std::string_view path);
/// ".o" and "a" for "x/a.o". The dot that starts a name is part of its stem.
std::string_view extension_of(std::string_view path);
std::string_view stem_of(std::string_view path);
std::string join_path(std::string_view folder, std::string_view name);
/// Whether `path` is `folder` or lies below it, by their text.
bool is_within(std::string_view path, std::string_view folder);

/// Stands for the folder in which a tool runs, so that a file there can be named from anywhere.
inline constexpr std::string_view kWorkingFolder = "/proc/self/cwd/";
std::string without_working_folder(std::string_view path);

/// Creates `folder` and its parents. The umask applies to `mode`.
void make_folders(const std::string& folder, mode_t mode = 0777);

/// Publishes by rename, so a reader sees the old file or the new one and never a part.
/// What was not committed is removed.
class AtomicFile {
 public:
  explicit AtomicFile(std::string path);
  /// Gives up that promise, for a tool that must see the final name. The old file is removed.
  static AtomicFile in_place(std::string path);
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

/// $TMPDIR, or /tmp if that names no folder, as when a cleaner has removed it.
std::string temporary_root(const Environment& environment);

/// A private folder that is removed with all that it holds.
class TemporaryFolder {
 public:
  explicit TemporaryFolder(const std::string& parent, std::string_view stem = "kiln-");
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;
  ~TemporaryFolder();

  const std::string& path() const { return path_; }
  /// Leaves it on the disk.
  void keep() { is_kept_ = true; }

 private:
  std::string path_;
  bool is_kept_ = false;
};

/// Starts the name of a TemporaryFolder that `remove_abandoned_temporaries` is to find.
inline constexpr std::string_view kTemporaryFolderStem = ".tmp-folder-";

/// Whether a file's name is one of kiln's temporary ones.
bool is_temporary(std::string_view name);
/// Removes those of `paths` that are kiln's temporary files, and so old that their maker must have been
/// killed.
void remove_abandoned_temporaries(const std::vector<std::string>& paths);

}  // namespace kiln
