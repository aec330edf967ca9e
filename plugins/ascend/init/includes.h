#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "ascend/init/doubt.h"
#include "ascend/init/source_tree.h"

namespace kiln::cann {

/// What the compiler must be told so that it finds the headers of an operator's sources.
struct Includes {
  std::vector<fs::path> folders;
  /// The files that no folder can lead to, by the name under which they are included.
  std::map<std::string, fs::path> header_map;
  std::set<fs::path> reached;  ///< The sources and all that they include.
  Doubts doubts;
};

/// A header that is nowhere in the tree is taken to be the toolkit's, unless its name starts with "../".
Includes follow_includes(SourceTree& tree, const fs::path& operator_folder,
                         const std::vector<fs::path>& sources);

}  // namespace kiln::cann
