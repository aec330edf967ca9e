#include "watch/watch.h"

#include "support/install.h"

namespace kiln {

std::string watch_library() {
  return installed("lib/kiln/libkiln-watch.so");
}

ToolWatch::ToolWatch(WatchedJob job, Command& command, const Environment& environment)
    : job_(std::move(job)) {
  if (!is_file(watch_library())) return;
  file_.emplace(job_.outputs.at(0) + ".record").write("", 0600);
  command.preload = watch_library();
  command.variables[KILN_WATCH_RECORD] = file_->temporary();
  // A sanitized tool would refuse to start behind another library.
  command.variables["ASAN_OPTIONS"] = "verify_asan_link_order=0:" + environment["ASAN_OPTIONS"];
  // ccache may stand in for the compiler on PATH, and what it writes would keep the result out of this cache.
  command.variables["CCACHE_DISABLE"] = "1";
}

ToolRecord ToolWatch::finish() const {
  if (!file_) return {{}, "there is no " + watch_library()};
  const std::optional<std::string> bytes = try_read_file(file_->temporary());
  return bytes ? read_record(*bytes, job_) : ToolRecord{{}, "its record could not be written"};
}

}  // namespace kiln
