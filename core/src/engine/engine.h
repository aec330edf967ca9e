#pragma once

#include <atomic>
#include <memory>
#include <mutex>

#include "engine/settings.h"
#include "exec/run_context.h"
#include "kiln/session.h"
#include "pch/prefix_demand.h"
#include "pipeline/pipeline.h"
#include "run/slots.h"

namespace kiln {

/// What stands behind a Session, and behind every other entry point. Thread-safe.
class Engine {
 public:
  explicit Engine(Options options);
  /// A forked child gets one of its own.
  static const std::shared_ptr<Engine>& of(const Session& session);

  const Environment& environment() const { return options_.environment; }
  Targets& targets() { return targets_; }
  Slots& slots() { return slots_; }
  Services services();
  /// For work in a temporary folder, which no other machine can see.
  Services local_services();
  Services local_services(JobLimiter& limiter) { return services_with(limiter, local_runner_); }
  /// The request's own sink, or else the session's, whose calls then never overlap.
  EventSink sink_for(const EventSink& own);

  /// Checks a request, and tells `sink` what was chosen.
  Selection select(const Project& project, const BuildRequest& request, const EventSink& sink,
                   OnMistake on_mistake = OnMistake::stop);
  /// As Session::build.
  BuildResult build(const Project& project, const BuildRequest& request, Screen* screen = nullptr);

 private:
  void warn(const std::string& message);
  Services services_with(JobLimiter& limiter, Runner& job_runner);

  const Options options_;
  std::mutex sink_mutex_;
  std::atomic<bool> warned_of_no_cache_{false};
  PrefixDemand prefix_demand_;
  Slots slots_;
  LocalRunner local_runner_;
  std::unique_ptr<Runner> job_runner_;
  Targets targets_;
  Caches caches_;
};

}  // namespace kiln
