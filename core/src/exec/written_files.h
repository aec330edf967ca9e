#pragma once

#include <string>
#include <vector>

#include "exec/job_run.h"

namespace kiln {

/// All that a tool was seen to write, for a job whose line does not declare its outputs.
/// It is stored as that job's only output, and is versioned by its name there.
struct WrittenFiles {
  static constexpr const char* kName = "written-files-1";

  struct File {
    std::string path;  ///< Absolute. A folder comes before what it holds.
    bool is_folder = false;
    bool executable = false;
    std::string contents;
    template <typename Self, typename Io>
    static void fields(Self& self, Io& io) {
      io(self.path, self.is_folder, self.executable, self.contents);
    }
  };

  std::string out;  ///< Its standard output, which may be too long for a manifest.
  std::vector<File> files;

  template <typename Self, typename Io>
  static void fields(Self& self, Io& io) {
    io(self.out, self.files);
  }

  /// Takes the files out of a successful run's record, and the standard output out of `process`.
  /// Sets the run's obstacle if writing them again would not do what the tool did.
  static WrittenFiles take(JobRun& run, ProcessResult& process);

  /// Throws an io Error, and has then replaced no file, if one is a link or a device now, or has no folder.
  void restore() const;
};

}  // namespace kiln
