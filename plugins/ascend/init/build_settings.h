#pragma once

#include <string>
#include <vector>

#include "ascend/init/context.h"

namespace kiln::cann {

/// How the operator's own build compiles it for one SoC, in the terms of kiln.yaml.
struct BuildSettings {
  std::string source;         ///< Below op_kernel; empty if the build names none.
  std::string tiling_folder;  ///< Below op_host; empty if the build names none.
  std::vector<std::string> options;
  std::vector<std::string> tiling_keys;
  std::vector<std::string> debug;
  bool relocatable = false;
};

/// Reads the CMake files from the top of the tree down to the operator's, and the repository's settings.
BuildSettings read_build_settings(Context& context, const fs::path& operator_folder,
                                  const std::string& op_type, const std::string& soc, Doubts& doubts);

}  // namespace kiln::cann
