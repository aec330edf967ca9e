#pragma once

#include <map>
#include <string>
#include <vector>

#include "ascend/init/repository_settings.h"
#include "ascend/init/tiling_files.h"

namespace kiln::cann {

/// What all the readers of one `kiln init` share.
struct Context {
  SourceTree& tree;
  const Chips& chips;
  RepositorySettings repository{tree, chips};
  TilingRegistrations registrations{tree};
  std::map<fs::path, bool> has_kernel_settings;  ///< Of the CMake files that are not followed.
  Doubts notes;                                  ///< Doubts that belong to no single kernel.
};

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

/// Adds a doubt for each CMake file that may hold settings of the operator, but that those do not read.
void name_unread_cmake_files(Context& context, const fs::path& operator_folder, Doubts& doubts);

/// The options of the `ascendc_library` that compiles `source` for direct launch; none if there is none.
std::vector<std::string> read_library_options(SourceTree& tree, const fs::path& source, Doubts& doubts);

}  // namespace kiln::cann
