#pragma once

#include <string>
#include <vector>

#include "ascend/init/doubt.h"
#include "ascend/init/source_tree.h"

namespace kiln::cann {

/// The sources in the operator's op_kernel and its subfolders, those in op_kernel itself first. Unit tests
/// are left out.
std::vector<fs::path> kernel_sources(SourceTree& tree, const fs::path& operator_folder);

/// The __global__ functions that a source defines as it is written.
std::vector<std::string> written_entries(SourceTree& tree, const fs::path& source);

/// The same after its headers and macros have been expanded, with the -D among `options`.
std::vector<std::string> expanded_entries(SourceTree& tree, const fs::path& source,
                                          const std::vector<std::string>& options);

/// What is known of the source that an operator has for one SoC.
struct SourceQuery {
  std::string op_type;
  std::string op_file;  ///< Empty if the OpDef names none.
  std::string path;     ///< Below op_kernel, with or without its extension; empty if the build names none.
  std::string arch;     ///< The subfolder that is this SoC's, such as "arch35".
  std::vector<std::string> other_archs;  ///< Those of the operator's other SoCs.
};

/// Empty if there is none. A choice that should be checked adds a doubt.
fs::path find_source(SourceTree& tree, const fs::path& operator_folder, const SourceQuery& query,
                     Doubts& doubts);

}  // namespace kiln::cann
