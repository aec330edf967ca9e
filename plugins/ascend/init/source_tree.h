#pragma once

#include <filesystem>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "cann/scan/lexer.h"

namespace kiln::cann {

namespace fs = std::filesystem;

/// The C++ files below a folder, in sorted order, read when first asked for.
class SourceTree {
 public:
  /// Passes over hidden folders and CMake's build folders. Paths are shown relative to `project`.
  SourceTree(const fs::path& root, fs::path project);

  /// The folders that hold an op_kernel folder.
  const std::vector<fs::path>& operator_folders() const { return operator_folders_; }
  std::vector<fs::path> files_below(const fs::path& folder) const;
  std::string shown(const fs::path& path) const;

  /// Throws an io Error if the file cannot be read.
  const std::string& text(const fs::path& file);
  const Tokens& tokens(const fs::path& file);

  /// The include folders that `sources` of the operator in `folder` need. A header that is nowhere
  /// in the tree is taken to be the toolkit's.
  std::vector<fs::path> include_folders(const fs::path& folder, std::vector<fs::path> sources);

 private:
  fs::path folder_holding(const std::string& header, const fs::path& user) const;

  fs::path project_;
  std::vector<fs::path> files_;
  std::vector<fs::path> operator_folders_;
  std::map<fs::path, std::string> texts_;
  std::map<fs::path, Tokens> tokens_;
};

}  // namespace kiln::cann
