#pragma once

#include <chrono>
#include <mutex>
#include <string>
#include <string_view>
#include <unordered_map>

#include "cache/store.h"
#include "support/digest.h"
#include "support/once_map.h"

namespace kiln {

/// A reading of the clock that stamps files, in nanoseconds.
using FileTime = std::int64_t;

/// A time that is later than the stamp of every change made before `instant`, and no later than that
/// of any change from now on. Waits, at most one clock tick, until there is one.
FileTime file_time_after(std::chrono::system_clock::time_point instant);

/// A path is unreachable behind a loop of links or a forbidden folder. A compiler may stop there, where it
/// would search on past an absent one.
enum class FileKind : std::uint8_t { absent, file, program, folder, other, unreachable };

FileKind kind_of(mode_t mode);
inline bool is_found(FileKind kind) {
  return kind != FileKind::absent && kind != FileKind::unreachable;
}

/// Of what a path leads to.
struct FileState {
  /// Of a file's contents or a folder's names; nothing if it cannot be read, or if that was not asked for.
  Digest digest;
  FileKind kind = FileKind::absent;
  bool is_link = false;  ///< The path's own last part is one.
  FileTime changed = 0;  ///< The latest time at which it may last have changed.
  FileTime modified = 0;
  std::uint64_t device = 0;
  std::uint64_t inode = 0;
  std::int64_t size = 0;

  bool is_file() const { return kind == FileKind::file || kind == FileKind::program; }
  bool exists() const { return is_found(kind); }
};

/// Adds a name to the digest of a folder's names, or takes it out. The order of the names does not count.
void add_name(Digest& listing, std::string_view name);
void remove_name(Digest& listing, std::string_view name);

/// What one run knows about the disk. Each file is hashed at most once, and not at all if its identity
/// (device, inode, size, times) is the one remembered with its digest. Paths are absolute. Thread-safe.
class FileTable {
  struct Folder;

 public:
  enum class Age { this_run, now };
  enum class Depth { status, contents };

  /// Digests are remembered in `store`, if there is one.
  explicit FileTable(Store* store) : store_(store) {}

  FileState look(std::string_view path, Age age = Age::this_run, Depth depth = Depth::contents);
  /// As the function of that name, from what is known of the path's parts.
  std::string real_path(std::string_view path, Age age = Age::this_run);

  /// Looks at several files in one folder, which is quicker than one at a time.
  class InFolder {
   public:
    InFolder(FileTable& table, std::string folder);
    FileState look(std::string_view name, Age age, Depth depth);

   private:
    FileTable& table_;
    std::string path_;
    Folder& folder_;
    std::lock_guard<std::mutex> lock_;
    std::string name_;
    int looks_ = 0;
    Fd opened_;
  };

  /// Stores the digests that were learnt.
  void save();

 private:
  struct Known {
    Digest identity;  ///< When it was hashed.
    Digest digest;
    bool is_stable = false;  ///< Old enough when hashed that any later change gives another identity.
    bool is_hashed = false;  ///< `digest` is that of `state`.
    Digest present_identity;
    std::optional<FileState> state;  ///< Nothing until it is examined in this run.
  };
  struct Folder {
    std::mutex mutex;
    std::unordered_map<std::string, Known> files;
    bool loaded = false;
    bool changed = false;
  };

  Folder& folder_named(const std::string& name);
  void load(std::string_view name, Folder& folder) const;
  static void examine(int folder, const char* name, Known& known);
  static bool hash(const std::string& path, Known& known);

  Store* store_;
  std::mutex mutex_;
  std::unordered_map<std::string, Folder> folders_;
  OnceMap<std::string, std::string> real_folders_;
};

}  // namespace kiln
