#pragma once

#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "watch/event.h"

namespace kiln {

/// What a tool's whole process tree was seen to do.
struct ToolRecord {
  struct Observation {
    WatchEvent event;
    std::string path;  ///< As the tool spelt it: absolute, or relative to the job's folder.
    std::string value;
    bool seeks_modules = false;  ///< It is a listing that Python made in order to import from the folder.
  };

  /// What it learnt of the disk, but for its own files and the ignored places.
  std::vector<Observation> observations;
  /// Why that may not be all, to follow "because"; empty if it is.
  std::string gap;
  // These are absolute, and leave out kiln's temporary names for its outputs.
  std::set<std::string> left_behind;
  std::set<std::string> removed;  ///< Files that were there before it.
  std::set<std::string> appended;
  /// Of `left_behind`, those that it may have made only because they were missing.
  std::set<std::string> made_if_missing;
  /// A process that had read an input, or a copy, turned a time into a date, as for __DATE__.
  bool read_calendar = false;
  std::string macros;  ///< The -D flags of all its programs, a wrapper's too, that may hold a path.
};

/// What is known of a job before its record is read. Paths are absolute.
struct WatchedJob {
  std::string program;
  std::string folder;
  std::string temporary_folder;  ///< $TMPDIR.
  std::vector<std::string> inputs;
  std::vector<std::string> outputs;  ///< By the names that the tool was given.
};

/// Call it as soon as the job has ended, as it looks at which of the job's files are still there.
ToolRecord read_record(std::string_view bytes, const WatchedJob& job);

}  // namespace kiln
