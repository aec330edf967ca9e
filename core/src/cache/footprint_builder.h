#pragma once

#include <map>
#include <set>
#include <string>
#include <unordered_set>

#include "cache/footprint.h"
#include "gnu/source_scan.h"
#include "support/once_map.h"

namespace kiln {

/// Thrown, with the reason, when a result is good but cannot be stored safely.
struct Uncacheable {
  std::string reason;
};

/// Scans of source files, by the digest of their text.
using SourceScans = OnceMap<Digest, SourceScan>;

/// Works out a tool's Footprint after it ran. A depfile lists no failed look-up, so those are
/// derived from the names that the sources ask for. Throws Uncacheable.
class FootprintBuilder {
 public:
  /// The tool started at `started`: a file that has changed since may not be what it read.
  FootprintBuilder(const Disk& disk, SourceScans& scans, FileTime started)
      : disk_(disk), scans_(scans), started_(started) {}

  /// A file, a program on PATH or a folder's listing that the result depends on.
  Digest add_file(const Path& path);
  /// A file that was preprocessed. One in the work folder is part of the key, so it is only scanned.
  void add_source(const Path& path);
  /// Text that was preprocessed as if it stood in a file in `folder`.
  void add_text(const SourceScan& scan, const Path& folder);
  void add_search_folder(const Path& folder);
  /// A name that was looked for in every search folder.
  void add_searched_name(std::string name);

  /// All that the sources mention, taken together. Its `includes` are left empty.
  const SourceScan& mentions() const { return mentions_; }
  /// Roots whose place may show in the output in ways that a search of its bytes would miss.
  const std::set<Root>& exposed_roots() const { return exposed_roots_; }

  Footprint finish();

 private:
  using PathKey = std::pair<Root, std::string>;
  struct Folder {
    bool on_search_path = false;
    bool computes_includes = false;
    std::set<std::string> names;
  };

  Folder& folder(const Path& path) { return folders_[{path.root, path.name}]; }
  void guess_computed_names();
  void check_unread(const Path& path);

  const Disk& disk_;
  SourceScans& scans_;
  FileTime started_;
  std::map<PathKey, Digest> files_;
  std::vector<Path> sources_;
  std::unordered_set<Digest> digests_;
  std::map<PathKey, Folder> folders_;
  std::set<std::string> searched_names_;
  SourceScan mentions_;
  std::set<Root> exposed_roots_;
};

}  // namespace kiln
