#pragma once

#include <chrono>

#include "cache/build_log.h"
#include "cache/file_table.h"
#include "cache/footprint.h"
#include "cache/store.h"
#include "exec/step.h"
#include "kiln/cancellation.h"
#include "kiln/environment.h"
#include "pch/prefix_demand.h"
#include "run/slots.h"
#include "support/process.h"

namespace kiln {

class RemoteServer;
class Runner;

/// What outlives a run: one set serves all the requests of a Session.
struct Services {
  const Environment& environment;
  JobLimiter& limiter;
  Store* store = nullptr;          ///< Null when there is no cache.
  bool rebuild = false;            ///< Store results, but use none.
  RemoteServer* remote = nullptr;  ///< Null when there is no shared cache.
  Runner* runner = nullptr;        ///< Null when jobs run directly on this machine.
  bool verify = false;             ///< Compile without the shared prefix too, and compare.
  PrefixDemand* prefix_demand = nullptr;
};

/// What the steps of one run share. The disk is looked at once in a run.
struct RunContext : Services {
  /// `project` names the build log; with none, nothing is remembered.
  RunContext(const Services& services, Cancellation cancellation, const std::string& project)
      : Services(services), cancellation(std::move(cancellation)), files(store), build_log(store, project) {}

  Disk disk(const Scope& scope) { return {files, scope.roots, environment}; }

  /// Runs a command on this machine, in the scope's folder and under its time limit.
  ProcessResult run(std::vector<std::string> argv, const Scope& scope) const {
    return run_process({std::move(argv), scope.roots[Root::project], scope.time_limit}, environment,
                       cancellation);
  }

  const std::chrono::system_clock::time_point started = std::chrono::system_clock::now();
  const Cancellation cancellation;
  FileTable files;
  BuildLog build_log;
};

}  // namespace kiln
