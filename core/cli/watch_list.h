#pragma once

#include <chrono>
#include <string>
#include <vector>

#include "pipeline/pipeline.h"

namespace kiln::cli {

/// The files and folders for another build system to watch. The folders that hold `written` are left out,
/// since building changes them.
std::vector<std::string> watch_list(const Report::Inputs& inputs, const std::vector<std::string>& written);

/// Tells another build system when to run kiln again. Either name may be empty.
class RerunSignal {
 public:
  /// Removes the stamp, so that a build that fails is tried again.
  RerunSignal(std::string depfile, std::string stamp, const Environment& environment);

  void write(const BuildResult& result, const std::string& output_dir) const;

 private:
  bool may_be_stale(const BuildResult& result) const;
  void write_depfile(const BuildResult& result, const std::string& output_dir, bool run_again) const;

  std::string depfile_;
  std::string stamp_;
  bool is_run_by_make_;
  std::chrono::system_clock::time_point start_ = std::chrono::system_clock::now();
};

}  // namespace kiln::cli
