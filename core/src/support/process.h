#pragma once

#include <chrono>
#include <map>
#include <string>
#include <vector>

#include "kiln/cancellation.h"
#include "kiln/environment.h"

namespace kiln {

struct Command {
  std::vector<std::string> argv;  ///< The first is the program's path.
  std::string folder;             ///< Empty for kiln's own.
  std::chrono::milliseconds time_limit = std::chrono::minutes(1);
  int input = -1;  ///< A descriptor for it to read, in place of no input.
  /// Changes to the environment. An empty value removes the variable.
  std::map<std::string, std::string> variables;
  std::string preload;  ///< A library to load into it and all that it starts, after those of LD_PRELOAD.
  bool keeps_all_output = false;    ///< Its standard output is data, and is never shortened.
  bool errors_to_terminal = false;  ///< Its errors are read through a pseudo-terminal, if one can be had.
  /// It is not killed when this process dies, as it has something to give back first and notices by itself.
  bool ends_by_itself = false;
};

struct ProcessResult {
  int exit_status = 0;  ///< 128 plus the signal, if one ended it.
  int signal = 0;
  bool timed_out = false;
  bool lost = false;  ///< A runner could not see it to its end; `err` then holds what the runner said.
  bool ran_elsewhere = false;  ///< On a machine whose files have other inodes.
  /// Past a few megabytes, only the start, the end and the error lines of each stream are kept.
  std::string out;
  std::string err;
  std::chrono::milliseconds time{};
  std::uint64_t peak_memory = 0;  ///< Bytes; 0 if unknown.

  bool succeeded() const { return exit_status == 0 && !timed_out; }
};

/// A program that cannot load `preload` says so, which it would not have done without kiln.
void remove_loader_complaints(ProcessResult& result, const std::string& preload);

/// Runs a command in a process group of its own, with no shell and no input. The whole group is ended
/// at the time limit, on cancellation, or when this process dies. Throws Error if it is cancelled or cannot
/// start.
ProcessResult run_process(const Command& command, const Environment& environment,
                          const Cancellation& cancellation);

/// Runs `program` on kiln's own streams and in its process group, as a shell would. Nothing is captured.
ProcessResult run_in_foreground(const std::string& program, const std::vector<std::string>& argv,
                                const Environment& environment, const Cancellation& cancellation);

/// Replaces this process. Throws Error if that fails.
[[noreturn]] void exec_program(const std::string& program, const std::vector<std::string>& argv);

}  // namespace kiln
