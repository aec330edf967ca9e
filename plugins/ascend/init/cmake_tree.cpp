#include "ascend/init/cmake_tree.h"

#include <algorithm>
#include <boost/algorithm/string/replace.hpp>
#include <tuple>

#include "util/text.h"

namespace kiln::cann {
namespace {

constexpr const char* kList = "CMakeLists.txt";

bool is_plain_file(const fs::path& path) {
  std::error_code unreadable;
  return fs::is_regular_file(path, unreadable);
}

/// The end of a path that neither a variable nor a .. comes after.
fs::path certain_tail(const fs::path& path) {
  fs::path tail;
  for (const fs::path& part : path) {
    const bool is_certain = part != ".." && part.native().find_first_of("$*") == std::string::npos;
    tail = is_certain ? tail / part : fs::path();
  }
  return tail.lexically_normal();
}

/// Notes the variables that a call changes in its own scope, or else those that it changes in the one above.
void add_changes(const CMakeCall& call, bool in_scope_above, CMakeEffects& effects) {
  const CMakeWords& words = call.arguments;
  const bool is_upward = !words.empty() && (call.name == "return" || words.back().text == "PARENT_SCOPE");
  if (words.empty() || is_upward != in_scope_above) return;
  const auto add = [&](const std::string& name, bool appends) {
    // A name that is all one variable comes from the caller, whose arguments count as changed anyway.
    if (boost::starts_with(name, "${") && name.find('}') == name.size() - 1) return;
    effects.changes.try_emplace(name, true).first->second &= appends;
  };
  if (call.name == "set" || call.name == "unset") {
    add(words[0].text, false);
  } else if (call.name == "list" && words.size() > 1 && words[0].text == "APPEND") {
    add(words[1].text, true);
  } else if (!is_among(call.name, {"if", "elseif", "while", "message"})) {
    for (const CMakeWord& word : words) {
      if (word.text.find_first_of("$*") == std::string::npos) add(word.text, false);
    }
  }
}

}  // namespace

bool is_cmake_list(const fs::path& file) {
  return boost::ends_with(file.native(), "/CMakeLists.txt");
}

bool is_modules_command(const std::string& name) {
  return name == "add_all_modules_sources" || name == "add_modules_sources";
}

CMakeTree::CMakeTree(SourceTree& tree) : tree_(tree) {
  for (const fs::path& file : tree.files()) {
    if (is_cmake_list(file) || boost::ends_with(file.native(), ".cmake")) files_.push_back(file);
  }
  // A function can be called from anywhere, so all must be known before any file is expanded.
  for (const fs::path& file : files_) parsed(file);
}

const CMakeTree::File& CMakeTree::parsed(const fs::path& file) {
  const auto [known, is_new] = parsed_.try_emplace(file);
  File& result = known->second;
  if (!is_new || !is_plain_file(file)) return result;
  try {
    result.calls = parse_cmake(tree_.text(file));
  } catch (const Error&) {
    unreadable_.push_back(file);
  }
  result.body.file = file;
  std::map<std::string, Body*> bodies{{"", &result.body}};
  for (const CMakeCall& call : result.calls) {
    if (is_among(call.name, {"function", "macro"}) && !call.arguments.empty()) {
      const std::string name = boost::to_lower_copy(call.arguments[0].text);
      const Body::Kind kind = call.name == "macro" ? Body::Kind::macro : Body::Kind::function;
      bodies[name] = &definitions_.emplace(name, Body{kind, file, {}})->second;
    } else {
      bodies.at(call.definition)->calls.push_back(&call);
    }
  }
  return result;
}

const std::vector<CMakeCall>& CMakeTree::calls(const fs::path& file) {
  return parsed(file).calls;
}

const std::vector<CMakeCommand>& CMakeTree::commands(const fs::path& file) {
  const auto [commands, is_new] = commands_.try_emplace(file);
  if (!is_new || calls(file).empty()) return commands->second;
  const CMakeCommand* adder = is_cmake_list(file) ? adding_command(file.parent_path()) : nullptr;
  CMakeScope inherited = adder != nullptr ? adder->passed_on : CMakeScope();
  if (is_cmake_list(file)) inherited["CMAKE_CURRENT_SOURCE_DIR"] = {{file.parent_path()}};
  return commands->second = read_cmake_file(tree_.text(file), file.parent_path(), std::move(inherited),
                                            [&](const CMakeCall& call) { return effects_of(call, file); });
}

const CMakeCommand* CMakeTree::adding_command(const fs::path& folder) {
  const CMakeCommand* found = nullptr;
  for (fs::path above = folder; is_below(above, tree_.top()) && above != tree_.top() && found == nullptr;) {
    above = above.parent_path();
    for (const CMakeCommand& command : commands(above / kList)) {
      if (command.name != "add_subdirectory" || command.arguments.empty()) continue;
      if ((above / command.arguments[0].text / "").lexically_normal() == folder / "") found = &command;
    }
  }
  return found;
}

fs::path CMakeTree::project_of(fs::path folder) {
  const auto is_project = [](const CMakeCall& call) { return call.name == "project"; };
  for (; is_below(folder, tree_.top()) && folder != tree_.top(); folder = folder.parent_path()) {
    const std::vector<CMakeCall>& list = calls(folder / kList);
    if (std::any_of(list.begin(), list.end(), is_project) && adding_command(folder) == nullptr) return folder;
  }
  return tree_.top();
}

std::vector<const CMakeCall*> CMakeTree::calls_in(const std::string& definition) const {
  std::vector<const CMakeCall*> found;
  for (auto [at, end] = definitions_.equal_range(definition); at != end; ++at)
    found.insert(found.end(), at->second.calls.begin(), at->second.calls.end());
  return found;
}

std::vector<fs::path> CMakeTree::files_run_by(const CMakeCall& call, const fs::path& file,
                                              const fs::path& folder) const {
  if (call.arguments.empty() || !is_among(call.name, {"include", "find_package", "add_subdirectory"}))
    return {};
  std::string name = call.arguments[0].text;
  if (call.name == "find_package") return tree_.files_ending_in("Find" + name + ".cmake", file);
  boost::replace_all(name, "${CMAKE_CURRENT_LIST_DIR}", file.parent_path().native());
  boost::replace_all(name, "${CMAKE_CURRENT_SOURCE_DIR}", folder.native());
  const bool adds_folder = call.name == "add_subdirectory";
  const fs::path path = adds_folder ? fs::path(name) / kList : fs::path(name);
  if (!boost::contains(name, "$") && is_plain_file(folder / path))
    return {(folder / path).lexically_normal()};

  const fs::path tail = certain_tail(path);
  std::vector<fs::path> found;
  if (adds_folder) {
    if (!boost::contains(name, "$")) return {};
    // CMake adds a folder from elsewhere only if it is given a build folder too.
    const fs::path& within = call.arguments.size() == 1 ? folder : tree_.top();
    const std::string ending = "/" + tail.native();
    for (auto at = std::lower_bound(files_.begin(), files_.end(), within);
         at != files_.end() && is_below(*at, within); ++at) {
      if (boost::ends_with(at->native(), ending) && *at != file) found.push_back(*at);
    }
  } else if (tail.empty()) {
    const std::string pattern = path.filename();
    for (const fs::path& each : files_) {
      if (!is_cmake_list(each) && may_become(pattern, each.filename())) found.push_back(each);
    }
  } else {
    found = tree_.files_ending_in(tail.has_extension() ? tail.native() : tail.native() + ".cmake", file);
  }
  return found;
}

std::set<fs::path> CMakeTree::included_by(const fs::path& list) {
  std::set<fs::path> found;
  for (std::vector<fs::path> waiting{list}; !waiting.empty();) {
    const fs::path file = std::move(waiting.back());
    waiting.pop_back();
    const auto follow = [&](const CMakeCall& call) {
      if (call.name != "include" && call.name != "find_package") return;
      for (const fs::path& each : files_run_by(call, file, list.parent_path())) {
        if (found.insert(each).second) waiting.push_back(each);
      }
    };
    std::for_each(calls(file).begin(), calls(file).end(), follow);
  }
  return found;
}

std::vector<const CMakeTree::Body*> CMakeTree::bodies_run_by(const CMakeCall& call, const fs::path& file,
                                                             const fs::path& folder) {
  std::vector<const Body*> bodies;
  for (const fs::path& each : files_run_by(call, file, folder)) bodies.push_back(&parsed(each).body);
  for (auto [at, end] = definitions_.equal_range(call.name); at != end; ++at) bodies.push_back(&at->second);
  return bodies;
}

CMakeEffects CMakeTree::effects_of(const CMakeCall& call, const fs::path& file) {
  struct Run {
    const Body* body;
    fs::path folder;
    bool is_scope_below;
    bool returns_from_caller;
  };
  std::vector<Run> waiting;
  std::set<std::tuple<const Body*, bool, bool>> seen;
  const auto follow = [&](const CMakeCall& each, const fs::path& place, const Run& from) {
    const bool adds_folder = each.name == "add_subdirectory";
    // What happens two scopes below cannot reach the caller.
    if (adds_folder && from.is_scope_below) return;
    for (const Body* body : bodies_run_by(each, place, from.folder)) {
      const bool opens_scope = adds_folder || body->kind == Body::Kind::function;
      if (opens_scope && from.is_scope_below) continue;
      const bool is_below = opens_scope || from.is_scope_below;
      const bool returns = from.returns_from_caller && body->kind == Body::Kind::macro;
      if (seen.emplace(body, is_below, returns).second)
        waiting.push_back({body, adds_folder ? body->file.parent_path() : from.folder, is_below, returns});
    }
  };
  CMakeEffects effects;
  // A modules command returns only if the operator is not built at all.
  follow(call, file, {nullptr, file.parent_path(), false, !is_modules_command(call.name)});
  while (!waiting.empty()) {
    const Run run = std::move(waiting.back());
    waiting.pop_back();
    for (const CMakeCall* each : run.body->calls) {
      add_changes(*each, run.is_scope_below, effects);
      effects.may_return = effects.may_return || (run.returns_from_caller && each->name == "return");
      follow(*each, run.body->file, run);
    }
  }
  return effects;
}

}  // namespace kiln::cann
