#pragma once

#include <set>

#include "ascend/init/cmake_file.h"
#include "ascend/init/source_tree.h"

namespace kiln::cann {

/// The CMake files of a tree, and how they reach each other.
class CMakeTree {
 public:
  explicit CMakeTree(SourceTree& tree);

  /// Each CMakeLists.txt and *.cmake.
  const std::vector<fs::path>& files() const { return files_; }
  /// Those that count as empty, since they could not be read.
  const std::vector<fs::path>& unreadable() const { return unreadable_; }

  /// As they are written; none if there is no such file.
  const std::vector<CMakeCall>& calls(const fs::path& file);
  /// With their variables expanded. Only a CMakeLists.txt inherits any.
  const std::vector<CMakeCommand>& commands(const fs::path& file);
  /// The calls in all the functions and macros of this name.
  std::vector<const CMakeCall*> calls_in(const std::string& definition) const;
  /// The files that a CMakeLists.txt may include, directly or not.
  std::set<fs::path> included_by(const fs::path& list);
  /// The nearest folder, from this one up, with a project() that no add_subdirectory names; else the top.
  fs::path project_of(fs::path folder);

 private:
  /// The calls of a function or macro, or those of a file that are in neither.
  struct Body {
    enum class Kind { file, function, macro };

    Kind kind = Kind::file;
    fs::path file;
    std::vector<const CMakeCall*> calls;
  };

  struct File {
    std::vector<CMakeCall> calls;
    Body body;
  };

  const File& parsed(const fs::path& file);
  const CMakeCommand* adding_command(const fs::path& folder);
  /// For these, `call` stands in `file` and runs for the CMakeLists.txt of `folder`.
  std::vector<fs::path> files_run_by(const CMakeCall& call, const fs::path& file,
                                     const fs::path& folder) const;
  std::vector<const Body*> bodies_run_by(const CMakeCall& call, const fs::path& file, const fs::path& folder);
  CMakeEffects effects_of(const CMakeCall& call, const fs::path& file);

  SourceTree& tree_;
  std::vector<fs::path> files_;
  std::vector<fs::path> unreadable_;
  std::map<std::string, File> parsed_;
  std::multimap<std::string, Body> definitions_;
  std::map<std::string, std::vector<CMakeCommand>> commands_;
};

bool is_cmake_list(const fs::path& file);
/// Whether it is the command that adds an operator to the build of one of the vendor's repositories.
bool is_modules_command(const std::string& name);

}  // namespace kiln::cann
