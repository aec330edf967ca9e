#pragma once

#include <map>
#include <string>
#include <vector>

#include "kiln/value.h"

namespace kiln {

/// A kernel described in code. The fields mean what the keys of kiln.yaml do.
struct KernelSpec {
  std::string name;
  std::string source;
  std::string entry;      ///< Empty for the source's stem.
  std::string toolchain;  ///< Empty for the SoC's own.
  std::map<std::string, std::string> defines;
  std::vector<std::string> include_dirs;
  std::vector<std::string> options;
  /// Any other keys, such as Value::map({{"tiling_keys", Value::list({"1", "2"})}}).
  Value settings;
};

/// A set of kernels, and the folder that their paths are relative to.
class KILN_API Project {
 public:
  /// An empty project.
  explicit Project(const std::string& folder);
  /// Reads a project file, or the kiln.yaml in a folder. Throws Error.
  static Project load(const std::string& path);

  void add(const KernelSpec& kernel);

  /// Absolute paths. `file` is empty unless the project was loaded.
  const std::string& folder() const { return folder_; }
  const std::string& file() const { return file_; }
  /// The project as kiln.yaml would hold it.
  const Value& document() const { return document_; }

 private:
  friend class CommandLineMacros;
  std::string folder_;
  std::string file_;
  Value document_;
};

}  // namespace kiln
