#include "exec/step_key.h"

#include <algorithm>
#include <array>
#include <set>

#include "gnu/compiler_line.h"
#include "support/text.h"

namespace kiln {
namespace {

// A description is a series of items, each a kind and its text, ended by a NUL.
constexpr char kFlag = 'a';
constexpr char kFile = 'f';  // The name, then the digest's bytes in hexadecimal.
constexpr char kVariable = 'v';
constexpr char kOther = 'o';
constexpr std::size_t kDigestLength = 32;
/// Every job's description starts with one of these. The first release's results, which have neither, are
/// never used.
constexpr std::string_view kWatched = "watched 1";
constexpr std::string_view kUnwatched = "unwatched 1";

/// What GCC, Clang, their linkers and the dynamic loader read.
constexpr std::array<std::string_view, 25> kToolVariables = {"CPATH",
                                                             "C_INCLUDE_PATH",
                                                             "CPLUS_INCLUDE_PATH",
                                                             "OBJC_INCLUDE_PATH",
                                                             "LIBRARY_PATH",
                                                             "COMPILER_PATH",
                                                             "GCC_EXEC_PREFIX",
                                                             "GCC_COMPARE_DEBUG",
                                                             "GCC_COLORS",
                                                             "GCC_URLS",
                                                             "GCC_EXTRA_DIAGNOSTIC_OUTPUT",
                                                             "CCC_OVERRIDE_OPTIONS",
                                                             "SDKROOT",
                                                             "SOURCE_DATE_EPOCH",
                                                             "LANG",
                                                             "LANGUAGE",
                                                             "LC_ALL",
                                                             "LC_CTYPE",
                                                             "LC_MESSAGES",
                                                             "LD_LIBRARY_PATH",
                                                             "LD_PRELOAD",
                                                             "LD_RUN_PATH",
                                                             "LDEMULATION",
                                                             "GNUTARGET",
                                                             "CLANG_NO_DEFAULT_CONFIG"};

void add_path(std::string& text, const Path& path) {
  constexpr std::array<std::string_view, 5> kRootNames = {"", "./", "${toolkit}/", "${work}/",
                                                          "${checkout}/"};
  text.append(kRootNames.at(static_cast<std::size_t>(path.root))).append(path.name);
}

void add_item(std::string& text, char kind, std::string_view item) {
  text.append(1, kind).append(item).append(1, '\0');
}

void add_file(std::string& text, const Path& path, const Digest& digest) {
  text += kFile;
  add_path(text, path);
  text.append(digest.hex()).append(1, '\0');
}

/// The value may be a list of paths, of which one such as "ROOT@tmp" does not move with its root.
std::string abstract_variable(std::string_view definition, const Roots& roots) {
  const std::size_t first = definition.find('=') + 1;
  std::string text(definition.substr(0, first));
  for (std::size_t start = first, end = 0; end != npos; start = end + 1) {
    end = definition.find(':', start);
    const std::string_view item = definition.substr(start, end - start);
    const bool stays = starts_with(item, "/") && !contains(item, " /") && !contains(item, " -") &&
                       roots.locate(item).root == Root::none;
    text.append(stays ? std::string(item) : roots.abstract(item)).append(end == npos ? "" : ":");
  }
  return text;
}

std::string_view shown(std::string_view item) {
  item = item.substr(1, item.size() - 1 - (item[0] == kFile ? kDigestLength : 0));
  for (const std::string_view obvious : {"./", "${work}/"}) {
    if (starts_with(item, obvious)) item.remove_prefix(obvious.size());
  }
  return item;
}

std::string listed(const std::set<std::string_view>& names) {
  constexpr std::ptrdiff_t kMostShown = 4;
  const std::vector<std::string_view> all(names.begin(), names.end());
  if (all.size() <= kMostShown) return join(all, ", ");
  return join(std::vector(all.begin(), all.begin() + kMostShown), ", ") + " and " +
         std::to_string(all.size() - kMostShown) + " more";
}

}  // namespace

KeyWriter::KeyWriter(RunContext& context) : context_(context) {
  for (const std::string_view name : kToolVariables) {
    const auto found = context.environment.variables.find(name);
    if (found != context.environment.variables.end())
      tool_variables_.push_back(found->first + "=" + found->second);
  }
}

std::string KeyWriter::describe_tool(const Job& job, const Scope& scope) {
  std::string text;
  text.reserve(1024);
  add_item(text, kOther, context_.watch ? kWatched : kUnwatched);
  const std::string spelled = scope.roots.absolute(job.program);
  // Any way to its file will do, but a tool's behaviour may follow its name. The footprint covers its folder.
  const auto& [program, real] = programs_.get(spelled + scope.roots[Root::toolkit], [&] {
    const Roots real_roots = context_.disk(scope).real_roots();
    const std::string in_real_folder = join_path(parent_of(real_path(spelled)), name_of(spelled));
    const Path placed = job.program.root == Root::project ? real_roots.locate(in_real_folder)
                                                          : real_roots.parse(in_real_folder);
    return std::pair(placed, real_roots.abstract(real_path(spelled)));
  });
  add_file(text, program, context_.files.look(spelled).digest);
  add_item(text, kOther, real);
  const auto add_variable = [&](const std::string& definition) {
    add_item(text, kVariable,
             contains(definition, "/") ? abstract_variable(definition, scope.roots) : definition);
  };
  for (const std::string& definition : tool_variables_) add_variable(definition);
  for (const std::string& name : job.environment) add_variable(name + "=" + context_.environment[name]);
  // Unseen, a wrapper may find the real tool anywhere on it.
  if (!context_.watch) add_variable("PATH=" + context_.environment["PATH"]);
  return text;
}

std::vector<Digest> KeyWriter::input_digests(const Step& step, FileTable::Age age) {
  std::vector<Digest> digests;
  digests.reserve(step.inputs.size());
  for (const auto& [path, artifact] : step.inputs) {
    digests.push_back(artifact != nullptr
                          ? artifact->digest()
                          : context_.files.look(step.scope->roots.absolute(*path), age).digest);
  }
  return digests;
}

std::string KeyWriter::describe(const Step& step, const std::vector<Digest>& inputs) {
  std::string text;
  if (const Job* job = step.job()) {
    text = describe_tool(*job, *step.scope);
    add_item(text, kOther, std::to_string(static_cast<int>(job->dependencies)));
    const Roots& roots = step.scope->roots;
    for (const Root root : step.scope->fixed_roots) add_item(text, kOther, roots[root]);
    // Debug information names the working folder, by its path below the one that is renamed.
    if (step.scope->maps_debug_paths) add_item(text, kOther, roots.abstract(roots[Root::project]));
    bool names_target = false;  // A depfile's target shows only in the depfile, which follows a move.
    for (const Arg& arg : job->args) {
      const std::size_t movable = names_target ? arg.text.size() : size_of_mapped_prefix(arg.text);
      text += kFlag;
      if (movable != 0) text += roots.abstract(std::string_view(arg.text).substr(0, movable));
      text.append(arg.text, movable);
      names_target = arg.text == "-MT" || arg.text == "-MQ";
      if (arg.kind != Arg::Kind::literal) add_path(text, arg.path);
      text += '\0';
    }
    if (step.is_verbatim) add_item(text, kOther, step.outputs.at(0).path.name);
    for (const Artifact& output : step.outputs) add_item(text, kOther, output.is_text ? "text" : "bytes");
  } else {
    const Task& task = std::get<Task>(step.work);
    add_file(text, {Root::none, std::string(name_of(step.scope->task_code))},
             context_.files.look(step.scope->task_code).digest);
    add_item(text, kOther, task.variant);
    add_item(text, kOther, task.output.name);
    add_item(text, kOther, Digest::of(task.parameters).hex());
  }
  for (std::size_t i = 0; i < inputs.size(); ++i) add_file(text, *step.inputs[i].first, inputs[i]);
  return text;
}

std::string describe_difference(std::string_view old_description, std::string_view description) {
  const auto items_of = [](std::string_view text) {
    const std::vector<std::string_view> items = split(text, std::string_view("\0", 1));
    return std::set(items.begin(), items.end());
  };
  if (!contains(old_description, kWatched) && contains(description, kWatched))
    return "its result was stored by an earlier release, whose checks were weaker";
  const std::set<std::string_view> before = items_of(old_description);
  const std::set<std::string_view> after = items_of(description);
  const auto only_in = [](const auto& items, const auto& others, char kind) {
    std::set<std::string_view> names;
    for (const std::string_view item : items) {
      if (item[0] != kind || others.count(item) != 0) continue;
      names.insert(kind == kVariable ? shown(item).substr(0, item.find('=') - 1) : shown(item));
    }
    return names;
  };
  const std::set<std::string_view> added = only_in(after, before, kFlag);
  const std::set<std::string_view> removed = only_in(before, after, kFlag);
  std::set<std::string_view> files = only_in(after, before, kFile);
  for (const std::string_view flag : added) files.erase(flag);
  std::set<std::string_view> variables = only_in(after, before, kVariable);
  variables.merge(only_in(before, after, kVariable));

  std::vector<std::string> parts;
  if (!files.empty()) parts.push_back(listed(files) + " changed");
  if (!added.empty()) parts.push_back("the command gained " + listed(added));
  if (!removed.empty()) parts.push_back("the command lost " + listed(removed));
  if (!variables.empty()) parts.push_back("the variable " + listed(variables) + " changed");
  if (parts.empty()) return before == after ? "the order of its flags changed" : "its settings changed";
  return join(parts, "; ");
}

}  // namespace kiln
