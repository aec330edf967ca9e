#pragma once

#include <set>
#include <string>
#include <vector>

#include "cache/footprint.h"
#include "exec/step.h"

namespace kiln {

/// Decides where a path that a tool used would lie once the roots have moved.
///
/// A relative path follows the project. An absolute one below a root may have been derived from that root, or
/// be written out somewhere. It is taken to follow, and `roots_reached` lets the caller check the latter.
class PathPlacer {
 public:
  PathPlacer(const Step& step, const Disk& disk);

  /// One path, or more where it is unknown which root it follows.
  std::vector<Path> place(const std::string& spelled);
  /// Whether a path is a root or lies above one, and so is a folder wherever that is.
  bool holds_a_root(const std::string& spelled) const;
  /// The roots below which an absolute path was placed.
  const std::set<Root>& roots_reached() const { return reached_; }

 private:
  bool holds_the_project(const std::string& folder) const;
  Path below_a_root(const std::string& absolute, bool with_project) const;

  const Step& step_;
  const Disk& disk_;
  std::vector<std::string> fixed_folders_;     ///< The command names them by paths that do not move.
  std::vector<std::string> outer_folders_;     ///< The same, but they hold a root, whose own paths do move.
  std::vector<std::string> checkout_folders_;  ///< It names them below the checkout.
  std::set<Root> reached_;
};

}  // namespace kiln
