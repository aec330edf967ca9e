#pragma once

#include <optional>
#include <string>

#include "support/file.h"
#include "support/process.h"
#include "watch/record.h"

namespace kiln {

/// The library that is preloaded into tools. It may be missing.
std::string watch_library();

/// Watches one run of one tool.
class ToolWatch {
 public:
  /// Makes `command` record what it does. The record lies beside the job's first output, which every
  /// machine that may run the job can reach.
  ToolWatch(WatchedJob job, Command& command, const Environment& environment);

  ToolRecord finish() const;

 private:
  WatchedJob job_;
  std::optional<AtomicFile> file_;
};

}  // namespace kiln
