#pragma once

#include <functional>
#include <memory>
#include <string>

#include "kiln/session.h"
#include "run/job_limiter.h"
#include "support/process.h"

namespace kiln {

/// Starts processes. A result must not depend on which runner did, so that is no part of a key. It does
/// nothing until a process has to run. Thread-safe.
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
  /// As `run_process`, for a job that has its slot.
  virtual ProcessResult run(Command command, const Cancellation& cancellation) = 0;
};

/// Starts them directly on this machine.
class LocalRunner final : public Runner {
 public:
  explicit LocalRunner(const Environment& environment) : environment_(environment) {}

  ProcessResult run(Command command, const Cancellation& cancellation) override {
    return run_process(command, environment_, cancellation);
  }

 private:
  const Environment& environment_;
};

/// `name` is "slurm", "prefix:WORDS", or "local" or empty.
/// Throws a configuration Error, at `where`, for anything else.
std::unique_ptr<Runner> make_runner(std::string_view name, const Location& where, Runner::Settings settings);

/// The path of a program that a runner needs. Throws a configuration Error if it is missing.
std::string runner_program(const Environment& environment, const std::string& name);

}  // namespace kiln
