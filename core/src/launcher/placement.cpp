#include "launcher/placement.h"

#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>

#include "gnu/compiler_line.h"
#include "launcher/prefix_map.h"
#include "support/file.h"
#include "support/text.h"

namespace kiln {
namespace {

/// Both are absolute.
std::string_view common_ancestor(std::string_view folder, std::string_view path) {
  while (!is_within(path, folder)) folder = parent_of(folder);
  return folder;
}

/// As a compiler sees it: $PWD, with its links, if that is the same folder.
std::string logical_working_folder(const Environment& environment) {
  const std::string& logical = environment["PWD"];
  return starts_with(logical, "/") && is_same_file(logical, ".") ? logical : working_folder();
}

std::string checkout_of(const std::string& folder, const std::string& source) {
  const std::string file = normal_path(starts_with(source, "/") ? source : join_path(folder, source));
  const std::string_view ancestor = common_ancestor(folder, file);
  return ancestor == "/" ? folder : std::string(ancestor);
}

/// The folder above the compiler's bin/, widened to what it shares with `neighbours`, as an install's headers
/// often lie beside the compiler's own tree. Empty for a system compiler.
std::string toolkit_of(const std::string& compiler, const std::vector<std::string_view>& neighbours,
                       const std::string& checkout) {
  const auto may_be_toolkit = [&](std::string_view folder) {
    return parent_of(folder) != "/" && folder != "/usr/local" && !is_within(checkout, folder);
  };
  std::string_view toolkit = parent_of(parent_of(compiler));
  if (name_of(parent_of(compiler)) != "bin" || !may_be_toolkit(toolkit)) return "";
  for (const std::string_view path : neighbours) {
    if (!starts_with(path, "/") || is_within(path, checkout)) continue;
    const std::string_view wider = common_ancestor(toolkit, path);
    if (may_be_toolkit(wider)) toolkit = wider;
  }
  // Behind a link, the compiler finds its own files in a place that would not follow this one.
  return is_within(real_path(compiler), toolkit) ? std::string(toolkit) : "";
}

/// Unlike Roots::parse it tidies nothing, because the spelling shows in __FILE__ and in debug information.
Path as_spelled(const std::string& name, const Roots& roots) {
  if (!starts_with(name, "/")) return {Root::project, name};
  const Root root = roots.parse(name).root;
  Path path{root, name.substr(std::min(name.size(), roots[root].size() + 1))};
  return root != Root::none && roots.spell(path) == name ? path : Path{Root::none, name};
}

/// Whether a depfile's paths below `root` can be rewritten for another place.
bool can_move(Root root, const Roots& roots, Args args, const Environment& environment) {
  for (const std::string& folder : search_folders_in(environment))
    args.push_back(Arg::include_folder(roots.parse(folder)));
  const auto stays_behind = [&](const Arg& arg) {
    if (arg.kind == Arg::Kind::literal || arg.path.root == root || arg.path.root == Root::project)
      return false;
    const std::string path = roots.absolute(arg.path);
    const bool reaches_in = arg.kind == Arg::Kind::search_folder && is_within(roots[root] + "/", path);
    // Such as "ROOT@tmp", which in a text cannot be told from the root.
    const bool looks_inside =
        arg.path.root == Root::none && starts_with(path, roots[root]) && roots.abstract(path) != path;
    return reaches_in || looks_inside;
  };
  return !needs_make_quoting(roots[root]) && std::none_of(args.begin(), args.end(), stays_behind);
}

void check_file(const Arg& arg) {
  const std::string& name = arg.path.name;
  struct stat status {};
  if (arg.kind == Arg::Kind::source) {
    if (::stat(name.c_str(), &status) != 0 || !S_ISREG(status.st_mode))
      throw NotUnderstood{name + " is not a regular file"};
  } else if (arg.kind == Arg::Kind::input) {
    for (const char* extension : {".gch", ".pch"}) {
      if (::access((name + extension).c_str(), F_OK) == 0) throw NotUnderstood{name + " is precompiled"};
    }
  } else if (arg.is_output()) {
    const bool is_plain = ::lstat(name.c_str(), &status) != 0 || S_ISREG(status.st_mode);
    if (!is_plain || ::access(join_path(parent_of(name), ".").c_str(), W_OK) != 0)
      throw NotUnderstood{name + " cannot be replaced by renaming"};
  }
}

}  // namespace

Job place(const std::string& compiler, const CompileLine& line, const Dialect& dialect,
          const Environment& environment, Scope& scope) {
  std::vector<std::string_view> neighbours;
  for (const std::string& name : dialect.environment) neighbours.emplace_back(environment[name]);
  for (const Arg& arg : line.args) {
    check_file(arg);
    if (arg.kind == Arg::Kind::search_folder) neighbours.emplace_back(arg.path.name);
  }
  Roots& roots = scope.roots;
  roots.bind(Root::project, logical_working_folder(environment));
  const std::string checkout =
      widened_by_prefix_maps(checkout_of(roots[Root::project], line.source), line.args);
  if (checkout != "/") roots.bind(Root::checkout, checkout);
  roots.bind(Root::toolkit, toolkit_of(compiler, neighbours, checkout));

  Job job{"", as_spelled(compiler, roots), line.args, line.dependencies, {}, dialect.environment};
  for (Arg& arg : job.args) {
    if (arg.kind != Arg::Kind::literal) arg.path = as_spelled(arg.path.name, roots);
  }
  for (const Root root : {Root::checkout, Root::toolkit}) {
    if (!roots[root].empty() && !can_move(root, roots, job.args, environment))
      scope.fixed_roots.push_back(root);
  }
  if (prefix_maps_tie_to(checkout, line.args)) {
    scope.fixed_roots = {Root::project, Root::checkout, Root::toolkit};
  } else {
    // A dialect's object may hold others, in a form of its own.
    scope.maps_debug_paths = line.foreign.empty() && maps_debug_paths(line.args) && may_hide_paths(line.args);
  }
  return job;
}

Job place_verbatim(const std::string& compiler, const Args& words, const VerbatimLine& line,
                   const Dialect& dialect, const Environment& environment, Scope& scope) {
  scope.roots.bind(Root::project, logical_working_folder(environment));
  scope.fixed_roots = {Root::project};
  Job job{"", {Root::none, compiler}, words, Dependencies::declared, {}, dialect.environment};
  // Only links and other languages read these.
  job.environment.insert(job.environment.end(),
                         {"COLLECT_NO_DEMANGLE", "LLD_VERSION", "OBJCPLUS_INCLUDE_PATH"});
  for (const std::string& input : line.inputs)
    job.extra_inputs.push_back({starts_with(input, "/") ? Root::none : Root::project, input});
  return job;
}

}  // namespace kiln
