#pragma once

#include <functional>
#include <memory>
#include <string>

#include "kiln/session.h"
#include "run/slots.h"
#include "support/process.h"

namespace kiln {

/// Starts the processes of jobs somewhere else than directly on this machine. A job's result must not depend
/// on it, so it is no part of a key. It does nothing until a job has to run. Thread-safe.
class Runner {
 public:
  struct Settings {
    const Environment& environment;
    unsigned jobs = 0;  ///< 0 if the user gave no count.
    std::function<void(Event::Kind, const std::string&)> tell;
  };

  virtual ~Runner() = default;
  /// What decides when a job may start; null if this machine's limits hold.
  virtual JobLimiter* limiter() { return nullptr; }
  /// As `run_process`, for a job that was admitted.
  virtual ProcessResult run(Command command, const Cancellation& cancellation) = 0;
};

/// `name` is "slurm", "prefix:WORDS", or "local" or empty, which give null.
/// Throws a configuration Error, at `where`, for anything else.
std::unique_ptr<Runner> make_runner(std::string_view name, const Location& where, Runner::Settings settings);

/// The path of a program that a runner needs. Throws a configuration Error if it is missing.
std::string runner_program(const Environment& environment, const std::string& name);

}  // namespace kiln
