#pragma once

#include <sys/types.h>

#include <array>
#include <string>
#include <vector>

namespace kiln {

struct Spawn {
  const std::string& program;
  const std::vector<std::string>& argv;
  std::vector<std::string> variables;  ///< NAME=VALUE
  std::string folder;                  ///< Empty for kiln's own.
  /// For its input, output and errors; -1 leaves it kiln's own.
  std::array<int, 3> streams = {-1, -1, -1};
  /// It gets a process group of its own, and every signal's default action. Otherwise it ignores the signals
  /// that kiln's caller did.
  bool is_apart = false;
};

/// Starts a process. Throws a Failure if that cannot be done.
pid_t spawn(const Spawn& request);

/// `texts` as exec takes them. They outlive the result.
std::vector<char*> null_terminated(const std::vector<std::string>& texts);

}  // namespace kiln
