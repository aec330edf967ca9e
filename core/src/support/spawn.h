#pragma once

#include <sys/types.h>

#include <array>
#include <string>
#include <vector>

#include "support/uninherited_fd.h"

namespace kiln {

/// Has the kernel kill a process group when this process ends, however it does. It is a pipe whose ends are
/// both kept here: whichever is closed first makes the other send its signal.
class Lifeline {
 public:
  Lifeline();
  /// Lets the group go.
  ~Lifeline() { tie(0); }

  /// Allocates nothing.
  void tie(pid_t group) const;

 private:
  std::vector<UninheritedFd> ends_;
};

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
  const Lifeline* lifeline = nullptr;  ///< For one that is apart.
};

/// Starts a process. Throws a Failure if that cannot be done.
pid_t spawn(const Spawn& request);

/// `texts` as exec takes them. They outlive the result.
std::vector<char*> null_terminated(const std::vector<std::string>& texts);

}  // namespace kiln
