#pragma once

#include <string>
#include <vector>

#include "pipeline/export/export.h"

namespace kiln::cli {

/// One rule of a Ninja file or Makefile. Paths are absolute, but for that of the file itself.
struct Rule {
  std::string label;
  std::string script;  ///< For a POSIX shell.
  std::vector<std::string> outputs;
  std::vector<std::string> inputs;
  std::string depfile;
  std::vector<std::string> byproducts;  ///< Outputs that keep their times if they are up to date.
};

struct BuildGraph {
  Rule regenerate;  ///< Its inputs may be missing.
  std::vector<Rule> jobs;
  Rule finish;
};

/// The graph for the build file `file`. `request` holds the arguments that repeat this request, and
/// `export_option` is the one that writes `file`.
BuildGraph graph_of(const ExportedBuild& exported, const std::string& output_dir,
                    const std::vector<std::string>& request, const std::string& export_option,
                    const std::string& file);

/// Throws a configuration Error if `file` holds anything but an earlier export.
void check_is_no_other_build_file(const std::string& file);

/// Both throw Error for a path or an argument that the format cannot hold.
std::string to_ninja(const BuildGraph& graph);
std::string to_makefile(const BuildGraph& graph);

}  // namespace kiln::cli
