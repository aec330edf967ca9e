#pragma once

#include <chrono>

#include "cache/build_log.h"
#include "cache/file_table.h"
#include "cache/footprint.h"
#include "cache/store.h"
#include "exec/step.h"
#include "run/runner.h"

namespace kiln {

class CompileStrategy;
class RemoteServer;
class Screen;
class StepRunner;

/// What outlives a run: one set serves all the requests of a Session.
struct Services {
  const Environment& environment;
  JobLimiter& limiter;
  Runner& job_runner;
  Runner& local_runner;            ///< For questions to a tool, which are too short to send elsewhere.
  Store* store = nullptr;          ///< Null when there is no cache.
  RemoteServer* remote = nullptr;  ///< Null when there is no shared cache.
  bool rebuild = false;            ///< Store results, but use none.
  bool watch = true;               ///< Record what each tool reads.
  bool reuse = true;               ///< Look a compile up by its tokens too.
  bool verify = false;             ///< Compile the plain way too, and compare.
  /// Empty if every job is to run as it is written.
  std::function<std::unique_ptr<CompileStrategy>(StepRunner&)> make_strategy;
};

/// What the steps of one run share. The disk is looked at once in a run.
struct RunContext : Services {
  /// `project` names the build log; with none, nothing is remembered.
  RunContext(const Services& services, Cancellation cancellation, const std::string& project = {})
      : Services(services), cancellation(std::move(cancellation)), files(store), build_log(store, project) {}

  Disk disk(const Scope& scope) { return {files, scope.roots, environment}; }

  /// Runs a command on this machine.
  ProcessResult ask(Command command) const { return local_runner.run(std::move(command), cancellation); }

  const std::chrono::system_clock::time_point started = std::chrono::system_clock::now();
  const Cancellation cancellation;
  FileTable files;
  BuildLog build_log;
  Screen* screen = nullptr;  ///< Null unless the run is one of the command line.
};

}  // namespace kiln
