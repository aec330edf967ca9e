#pragma once

#include <atomic>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "support/digest.h"
#include "support/file.h"
#include "support/record.h"
#include "support/uninherited_fd.h"

namespace kiln {

/// One result of a step, and when it holds.
struct Entry {
  struct Output {
    Digest blob;
    bool executable = false;
    template <typename Self, typename Io>
    static void fields(Self& self, Io& io) {
      io(self.blob, self.executable);
    }
  };

  Digest footprint;  ///< The blob that lists what the tool read; nothing for a step that reads no more than
                     ///< its key.
  std::vector<Path> pinned;  ///< Roots whose folders, given as the names, the outputs embed.
  Digest preprocessed;       ///< If set, the preprocessor's output must be checked against it too.
  Digest retry_policy;       ///< If set, the result came from a retry under this policy.
  std::vector<Output> outputs;
  std::string out;  ///< What the tool printed, with placeholders for the roots.
  std::string err;
  std::string notice;  ///< What a retry changed.

  /// Whether it holds under the same conditions as `old`.
  bool supersedes(const Entry& old) const {
    return old.footprint == footprint && old.pinned == pinned && old.preprocessed == preprocessed &&
           old.retry_policy == retry_policy;
  }

  template <typename Self, typename Io>
  static void fields(Self& self, Io& io) {
    io(self.footprint, self.pinned, self.preprocessed, self.retry_policy, self.outputs, self.out, self.err,
       self.notice);
  }
};

/// All the results under one key, newest first.
struct Manifest {
  static constexpr std::size_t kMostEntries = 16;

  std::string description;  ///< The text that the key is the digest of.
  std::vector<Entry> entries;
  std::uint64_t peak_memory = 0;

  template <typename Self, typename Io>
  static void fields(Self& self, Io& io) {
    io(self.description, self.entries, self.peak_memory);
  }
};

/// The cache's folder. Whatever is read is checked first, and what is damaged reads as absent.
/// No failure to write is an error.
class Store {
 public:
  /// A cache in another format lies in another subfolder, so releases can share a folder.
  static constexpr std::string_view kFormat = "v1";

  enum class Area {
    manifests,
    blobs,       ///< Named by the digest of their contents.
    identities,  ///< Remembered digests of files.
    build_logs,  ///< What each project's last build did.
  };

  struct Settings {
    std::string folder;
    std::uint64_t max_size = 0;
    bool group_access = false;
    std::function<void(const std::string&)> warn;  ///< Called at most once.
  };

  explicit Store(Settings settings);

  const Settings& settings() const { return settings_; }
  /// The folder of this format.
  const std::string& root() const { return root_; }
  std::string folder_of(Area area) const;
  /// Holds the files of the JIT's latest failed commands. They are no results, and have no part in the size.
  std::string folder_of_failed_work() const { return join_path(root_, "failed"); }
  std::string path_of(Area area, const Digest& name) const;
  unsigned file_mode() const { return settings_.group_access ? 0660 : 0600; }
  /// Opens one of the bookkeeping files in `root()` for reading and writing, creating it if need be.
  UninheritedFd open_shared(std::string_view name) const;

  /// Reading a manifest counts as using it.
  template <typename T>
  std::optional<T> load(Area area, const Digest& name) const {
    const std::optional<std::string> bytes = read_checksummed(path_of(area, name), area == Area::manifests);
    return bytes ? decode<T>(*bytes) : std::nullopt;
  }

  /// The same, without counting as a use.
  template <typename T>
  std::optional<T> peek(Area area, const Digest& name) const {
    return decode<T>(read_checksummed(path_of(area, name), false).value_or(""));
  }

  template <typename T>
  bool save(Area area, const Digest& name, const T& value) {
    return write_checksummed(path_of(area, name), encode(value));
  }

  /// Puts `entry` first under the key of `description`, in place of any that holds under the same conditions.
  void add(const std::string& description, Entry entry, std::uint64_t peak_memory);

  std::optional<std::string> read_blob(const Digest& digest) const;
  bool write_blob(const Digest& digest, std::string_view contents);
  /// The same for large files that nobody will write to: the blob and `file` are then hard links.
  bool link_from_blob(const Digest& digest, const std::string& file) const;
  bool link_as_blob(const Digest& digest, const std::string& file);

  /// The contents of a file that `save` wrote, if its checksum holds.
  static std::optional<std::string> read_checksummed(const std::string& path, bool touch);

  /// How much the folder has grown since the last call.
  std::int64_t take_growth() { return growth_.exchange(0); }
  std::int64_t growth() const { return growth_; }

 private:
  bool write_checksummed(const std::string& path, std::string bytes);
  bool write(const std::string& path, std::string_view bytes);
  bool put(const std::string& path, std::uint64_t size, const std::function<void(const AtomicFile&)>& fill);

  Settings settings_;
  std::string root_;
  std::atomic<std::int64_t> growth_{0};
  std::atomic<bool> warned_{false};
};

}  // namespace kiln
