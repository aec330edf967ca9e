#include "exec/path_placer.h"

#include <algorithm>

#include "gnu/compiler_line.h"
#include "support/text.h"

namespace kiln {
namespace {

bool is_within_any(const std::string& path, const std::vector<std::string>& folders) {
  return std::any_of(folders.begin(), folders.end(),
                     [&](const std::string& folder) { return is_within(path, folder); });
}

}  // namespace

PathPlacer::PathPlacer(const Step& step, const Disk& disk) : step_(step), disk_(disk) {
  const Job& job = *step.job();
  const auto is_outer = [&](const std::string& folder) {
    return holds_the_project(folder) || is_within(disk.roots[Root::toolkit], folder);
  };
  for (const Arg& arg : job.args) {
    if (arg.kind == Arg::Kind::literal || arg.is_output()) continue;
    const std::string path = disk.roots.absolute(arg.path);
    const std::string folder(arg.kind == Arg::Kind::search_folder ? path : parent_of(path));
    if (arg.path.root == Root::none) (is_outer(folder) ? outer_folders_ : fixed_folders_).push_back(folder);
    if (arg.path.root == Root::checkout) checkout_folders_.push_back(folder);
  }
  for (std::string& folder : search_folders_in(disk.environment)) {
    if (disk.roots.locate(folder).root == Root::none && is_outer(folder))
      outer_folders_.push_back(std::move(folder));
  }
  if (job.program.root != Root::none) return;
  // A compiler's install may lie in the project's folder, as when that is a home folder.
  const std::string install(parent_of(parent_of(disk.files.real_path(job.program.name))));
  fixed_folders_.push_back(holds_the_project(install) ? job.program.name : install);
}

bool PathPlacer::holds_the_project(const std::string& folder) const {
  for (const Roots* roots : {&disk_.roots, &disk_.real_roots()}) {
    if (is_within((*roots)[Root::project], folder) || is_within((*roots)[Root::checkout], folder))
      return true;
  }
  return false;
}

Path PathPlacer::below_a_root(const std::string& absolute, bool with_project) const {
  for (const Roots* roots : {&disk_.roots, &disk_.real_roots()}) {
    Path path = with_project ? roots->locate(absolute) : roots->parse(absolute);
    if (path.root != Root::none) return path;
  }
  return {Root::none, absolute};
}

std::vector<Path> PathPlacer::place(const std::string& spelled) {
  if (!starts_with(spelled, "/")) return {disk_.roots.parse(spelled)};
  const std::string absolute = spelled.substr(0, std::max<std::size_t>(1, spelled.find_last_not_of('/') + 1));
  const Path innermost = below_a_root(absolute, true);
  if (innermost.root == Root::none || innermost.root == Root::work) return {innermost};
  const Step* user = step_.scope->prepares_for;
  if ((innermost.root != Root::toolkit && is_within_any(absolute, fixed_folders_)) ||
      (user != nullptr && is_within(absolute, user->scope->roots[Root::work])))
    return {{Root::none, absolute}};

  // A foreign build's working folder lies in its checkout, and may be another there next time.
  std::vector<Path> paths = {innermost};
  if (innermost.root == Root::project && !disk_.roots[Root::checkout].empty()) {
    if (is_within_any(absolute, checkout_folders_)) paths.clear();
    paths.push_back(below_a_root(absolute, false));
  }
  for (const Path& path : paths) reached_.insert(path.root);
  if (is_within_any(absolute, outer_folders_)) paths.push_back({Root::none, absolute});
  return paths;
}

bool PathPlacer::holds_a_root(const std::string& spelled) const {
  if (spelled == ".") return true;
  return starts_with(spelled, "/") &&
         std::any_of(Roots::kMovable.begin(), Roots::kMovable.end(), [&](Root root) {
           return is_within(disk_.roots[root], spelled) || is_within(disk_.real_roots()[root], spelled);
         });
}

}  // namespace kiln
