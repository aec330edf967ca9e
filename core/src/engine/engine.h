#pragma once

#include <atomic>
#include <memory>
#include <mutex>

#include "cache/remote/server.h"
#include "exec/run_context.h"
#include "kiln/session.h"
#include "pipeline/selection.h"
#include "run/runner.h"

namespace kiln {

/// What stands behind a Session, and behind every other entry point. Thread-safe.
class Engine {
 public:
  explicit Engine(Options options);
  static const std::shared_ptr<Engine>& of(const Session& session) { return session.engine_; }

  const Environment& environment() const { return options_.environment; }
  Targets& targets() { return targets_; }
  Services services();
  /// For work in a temporary folder, which no other machine can see.
  Services local_services();
  /// The request's own sink, or else the session's, whose calls then never overlap.
  EventSink sink_for(const EventSink& own);

  /// Checks a request, and tells `sink` what was chosen.
  Selection select(const Project& project, const BuildRequest& request, const EventSink& sink);

 private:
  void warn(const std::string& message);

  const Options options_;
  const CacheMode cache_mode_;
  std::mutex sink_mutex_;
  std::unique_ptr<Store> store_;
  std::atomic<bool> warned_of_no_cache_{false};
  PrefixDemand prefix_demand_;
  Slots slots_;
  Targets targets_;
  std::unique_ptr<RemoteServer> remote_;
  std::unique_ptr<Runner> runner_;
};

}  // namespace kiln
