#pragma once

#include <chrono>
#include <string>
#include <vector>

#include "kiln/session.h"

namespace kiln::cli {

/// The files and folders for another build system to watch. The folders that hold `written` are left out,
/// since building changes them.
std::vector<std::string> watch_list(const Report::Inputs& inputs, const std::vector<std::string>& written);

/// Tells another build system when to run kiln again. Either name may be empty.
class Watch {
 public:
  /// Removes the stamp, so that a build that fails is tried again.
  Watch(std::string depfile, std::string stamp);

  void write(const Report& report, const std::string& output_dir) const;

 private:
  bool may_be_stale(const Report::Inputs& inputs) const;

  std::string depfile_;
  std::string stamp_;
  std::chrono::system_clock::time_point start_ = std::chrono::system_clock::now();
};

}  // namespace kiln::cli
