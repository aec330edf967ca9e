#pragma once

#include <chrono>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>
#include <unordered_map>
#include <unordered_set>

#include "cache/store.h"
#include "support/digest.h"

namespace kiln {

/// A reading of the clock that stamps files, in nanoseconds.
using FileTime = std::int64_t;

/// A time that is later than the stamp of every change made before `instant`, and no later than that
/// of any change from now on. Waits, at most one clock tick, until there is one.
FileTime file_time_after(std::chrono::system_clock::time_point instant);

struct FileState {
  Digest digest;  ///< Of a file's contents or a folder's names; nothing if it cannot be read.
  bool is_file = false;
  FileTime changed = 0;  ///< The latest time at which it may last have changed.
};

struct Listing {
  Digest digest;
  std::unordered_set<std::string> names;
  bool has_precompiled_headers = false;
};

/// What one run knows about the disk. Each file is hashed at most once, and not at all if its identity
/// (device, inode, size, times) is the one remembered with its digest. Paths are absolute. Thread-safe.
class FileTable {
  struct Folder;

 public:
  enum class Age { this_run, now };

  /// Digests are remembered in `store`, if there is one.
  explicit FileTable(Store* store) : store_(store) {}

  FileState look(std::string_view path, Age age = Age::this_run);
  /// Looks at several files in one folder, which is quicker than one at a time.
  class InFolder {
   public:
    InFolder(FileTable& table, std::string folder);
    Digest digest_of(std::string_view name);

   private:
    std::string path_;
    Folder& folder_;
    std::lock_guard<std::mutex> lock_;
    std::string name_;
    int looks_ = 0;
    Fd opened_;
  };

  /// A missing folder has an empty listing.
  std::shared_ptr<const Listing> list(const std::string& folder, Age age = Age::this_run);
  /// Stores the digests that were learnt.
  void save();

 private:
  struct Known {
    Digest identity;
    FileState state;
    bool settled = false;  ///< Old enough when hashed that any later change gives another identity.
    bool seen = false;     ///< Checked in this run.
    std::shared_ptr<const Listing> listing;
  };
  struct Folder {
    std::mutex mutex;
    std::unordered_map<std::string, Known> files;
    bool loaded = false;
    bool changed = false;
  };

  /// Calls `use` with the up-to-date record of `path`, under its folder's lock.
  template <typename Use>
  auto with_known(std::string_view path, Age age, Use use);
  Folder& folder_named(const std::string& name);
  void load(std::string_view name, Folder& folder) const;
  static bool refresh(const std::string& path, Known& known, const Fd& folder = Fd());

  Store* store_;
  std::mutex mutex_;
  std::unordered_map<std::string, Folder> folders_;
};

}  // namespace kiln
