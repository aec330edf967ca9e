#pragma once

#include <chrono>
#include <string>
#include <vector>

#include "kiln/environment.h"

// Each call that a foreign build makes of kiln appends one line of JSON to the file that KILN_CALL_LOG names.

namespace kiln {

inline constexpr const char* kCallLogVariable = "KILN_CALL_LOG";

struct LoggedCall {
  enum class Outcome {
    hit,
    built,
    passed_on,  ///< Another tool did the work, and nothing was stored.
    failed,
  };

  std::string kind;     ///< Such as "compile" or "link", or the name of the tool that kiln stood in for.
  std::string subject;  ///< The file that it was about.
  Outcome outcome = Outcome::built;
  std::string detail;  ///< Why it was built or passed on, or its first error.
  std::chrono::milliseconds time_saved{};
};

/// Does nothing if the variable is unset or the file cannot be written. Any number of processes may call it.
void log_call(const Environment& environment, const LoggedCall& call);

/// In the order in which the calls ended. Damaged lines are left out.
std::vector<LoggedCall> read_call_log(const std::string& file);

}  // namespace kiln
