#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "cann/scan/lexer.h"

namespace kiln::cann {

namespace fs = std::filesystem;

/// Where an operator repository keeps the settings of all its operators.
inline constexpr const char* kRepositorySettings = "scripts/kernel/binary_config";

bool is_below(const fs::path& path, const fs::path& folder);
/// Whether a folder of this name, such as arch35, holds the files for one generation of chips.
bool is_arch_folder(const std::string& name);
/// A file that is compiled, as against a header.
bool is_source(const fs::path& file);
bool is_source_or_header(const fs::path& file);

/// What is below the root and may hold kernels, but is not drafted.
struct PassedOver {
  std::size_t test_folders = 0;
  std::size_t aicpu_folders = 0;
  std::vector<std::string> links;          ///< To folders outside the root.
  std::vector<std::string> loose_sources;  ///< They name __global__, but belong to no operator.
};

/// The files below a folder and, if it is a part of an operator repository, those of all the repository. They
/// are in sorted order, and read when first asked for.
class SourceTree {
 public:
  /// Passes over hidden folders, CMake's build folders and tests. Paths are shown relative to `project`.
  SourceTree(const fs::path& root, fs::path project);

  /// The repository's folder, or else the root.
  const fs::path& top() const { return top_; }
  /// The folders at or below the root that hold an op_kernel or an op_host folder.
  const std::vector<fs::path>& operator_folders() const { return operator_folders_; }
  /// The nearest of those that holds the file; empty if none does.
  fs::path operator_of(const fs::path& file) const;
  const PassedOver& passed_over() const { return passed_over_; }

  /// Whether it is among a repository's contributed operators, which may repeat the types of its own.
  bool is_experimental(const fs::path& folder) const { return is_below(folder, top_ / "experimental"); }

  const std::vector<fs::path>& files() const { return files_; }
  std::vector<fs::path> files_below(const fs::path& folder) const;
  /// The files whose path ends in `tail`, the nearest to `user` first.
  std::vector<fs::path> files_ending_in(const fs::path& tail, const fs::path& user) const;
  /// The file that `#include "header"` means in `includer`: that beside it, else the only one whose path ends
  /// so. Empty if there is none.
  fs::path included_file(const std::string& header, const fs::path& includer) const;
  std::string shown(const fs::path& path) const;

  /// These throw an io Error if the file cannot be read.
  const std::string& text(const fs::path& file);
  const Tokens& tokens(const fs::path& file);
  /// The file's text after expand_macros.
  std::string expanded(const fs::path& file, const std::vector<std::string>& defines = {});

 private:
  void find_loose_sources(const fs::path& root);

  fs::path top_;
  fs::path project_;
  std::vector<fs::path> files_;
  std::multimap<fs::path, fs::path> files_by_name_;
  std::vector<fs::path> operator_folders_;
  PassedOver passed_over_;
  std::map<std::string, std::string> texts_;
  std::map<std::string, Tokens> tokens_;
};

}  // namespace kiln::cann
