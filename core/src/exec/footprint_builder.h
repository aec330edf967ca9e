#pragma once

#include <set>
#include <string>
#include <unordered_map>

#include "exec/job_run.h"
#include "exec/path_placer.h"
#include "support/once_map.h"

namespace kiln {

/// Whether a file's text holds a folder's path, by the digest of the text and the folder.
using PathMentions = OnceMap<std::string, bool>;

/// Turns what a job was seen to do into its Footprint, and checks that the disk is still as the job saw it.
/// Throws Uncacheable.
class FootprintBuilder {
 public:
  FootprintBuilder(RunContext& context, const Step& step, const JobRun& run, PathMentions& mentions);

  /// A file that the job is known to have read, though it was not seen to.
  void add_unseen_file(const std::string& spelled);
  Footprint finish();

 private:
  using Observation = ToolRecord::Observation;
  struct PathHash {
    std::size_t operator()(const Path& path) const { return std::hash<std::string>()(path.name); }
  };
  template <typename T>
  using ByPath = std::unordered_map<Path, T, PathHash>;

  void observe(const Observation& seen);
  void observe_work_file(const Observation& seen, const Path& path) const;
  void add_file(const Path& path, const WatchEvent* seen);
  void add_resolution(const Path& path, const std::string& real);
  void add_probe(const Path& path, const WatchEvent& seen);
  void add_absence(Path path);
  void add_listing(const Path& path, bool only_modules);
  void merge(const Footprint& prepared);
  template <typename T>
  void note(ByPath<T>& known, const Path& path, T value) const;
  [[noreturn]] void throw_changed(const Path& path) const;
  FileKind kind_now(const Path& path);
  bool is_written_out(const std::string& folder);
  bool script_read_beside_its_toolkit() const;
  std::vector<Path> twins_among(const std::vector<Footprint::File>& files) const;

  const Step& step_;
  const JobRun& run_;
  const Disk disk_;
  PathMentions& mentions_;
  PathPlacer placer_;
  const std::string program_;
  const std::string above_program_;
  std::set<std::string> path_folders_;
  ByPath<FileState> looked_at_;
  ByPath<FileKind> kinds_now_;
  ByPath<Digest> files_;
  ByPath<FileKind> probes_;
  ByPath<std::string> links_;
  ByPath<std::string> real_paths_;
  ByPath<Footprint::Listing> listings_;
  std::set<std::string> programs_;
  bool resolved_program_ = false;
  bool looked_above_program_ = false;
  std::set<std::string_view> paths_read_;  ///< As they were spelt.
  std::set<Root> fixed_roots_;
  std::set<Root> seen_roots_;
};

}  // namespace kiln
