#include "pipeline/yaml/step_commands.h"

#include <algorithm>

#include "support/failure.h"
#include "support/file.h"
#include "support/text.h"

namespace kiln {

/// The variables of one use of a step.
class StepCommands::Expansion {
 public:
  Expansion(const StepCommands& commands, const StepTemplate& step, const Occasion& occasion, Path output)
      : commands_(commands),
        profile_(commands.profile_),
        step_(step),
        occasion_(occasion),
        output_(std::move(output)),
        facts_(commands.facts_for(occasion)) {}

  /// A list gives one word for each of its items, with the text that stands around it.
  Args words_of(const Value& word) {
    std::optional<Args> list;
    std::string name_of_list;
    const auto find = [&](std::string_view name) {
      std::optional<Args> items = list_named(name, word);
      if (!items) return text_named(name, word);
      if (list) refuse(word, name, "cannot share a word with ${" + name_of_list + "}");
      list = std::move(items);
      name_of_list = name;
      return std::optional(std::string(1, '\0'));
    };
    const std::string text = substitute(word.text(), {find, [this] { return names(); }}, word.where());
    if (!list) return {Arg(text, word.where())};

    const std::string before = text.substr(0, text.find('\0'));
    const std::string after = text.substr(before.size() + 1);
    const bool is_one_file = name_of_list == "source" || name_of_list == "input" || name_of_list == "output";
    if (is_one_file ? matches("-* ", before) : contains(text, " "))
      refuse(word, name_of_list, "is in a word that has a space, and no shell splits it");
    for (Arg& item : *list) {
      if (item.kind != Arg::Kind::literal && !after.empty())
        refuse(word, name_of_list, "stands for a file, so nothing can follow it");
      item.text = before + item.text + after;
      if (!item.origin.file) item.origin = word.where();
    }
    return std::move(*list);
  }

  std::string text_of(const Value& word) {
    const auto find = [&](std::string_view name) {
      if (list_named(name, word))
        word.fail("${" + std::string(name) + "} cannot be part of a file's name; use ${name}");
      return text_named(name, word);
    };
    return substitute(word.text(), {find, [this] { return names(); }}, word.where());
  }

 private:
  [[noreturn]] static void refuse(const Value& word, std::string_view variable, const std::string& reason) {
    word.fail("${" + std::string(variable) + "} " + reason + "; give it an item of its own in 'run'");
  }

  Args files(const std::vector<Path>& paths) const {
    Args args;
    for (const Path& path : paths) args.push_back(Arg::input(path));
    return args.empty() ? Args{Arg::source(commands_.unit_.source)} : args;
  }

  std::optional<Args> list_named(std::string_view name, const Value& word) const {
    if (name == "source") return files({});
    if (name == "inputs") return files(occasion_.unread);
    if (name == "input" && occasion_.previous.size() > 1) {
      word.fail("${input} is one file, but the step before makes " +
                std::to_string(occasion_.previous.size()) + "; use ${inputs}");
    }
    if (name == "input") return files(occasion_.previous);
    if (name == "output") return Args{Arg::output(output_)};
    if (name == "include_dirs") return commands_.options_.include_dirs;
    if (name == "defines") return commands_.options_.defines;
    if (name == "options") return commands_.options_.options;
    if (name == "sanitizer_stubs") return commands_.sanitizer_stubs();
    Args words;
    if (starts_with(name, kFlagsPrefix) && profile_.has_list(name.substr(kFlagsPrefix.size()))) {
      profile_.edit(lower(name.substr(kFlagsPrefix.size())), commands_.unit_, facts_, words);
      return words;
    }
    const Value& value = profile_.value_named(name);
    if (value.type() != Value::Type::list || facts_.variables.count(name) != 0) return std::nullopt;
    for (const Value& item : value.items())
      words.emplace_back(with_toolkit(item.text(), commands_.roots_), item.where());
    return words;
  }

  std::optional<std::string> text_named(std::string_view name, const Value& word) const {
    const Roots& roots = commands_.roots_;
    if (const auto known = facts_.variables.find(name); known != facts_.variables.end()) return known->second;
    if (name == "soc") return step_.is_in_project ? lower(profile_.soc()) : profile_.soc();
    if (name == "profile_dir")
      return step_.is_in_project ? roots[Root::project] : profile_dir_at(word.where());
    if (name == "project") return roots[Root::project];
    if (name == "toolkit" && roots[Root::toolkit].empty()) {
      word.fail("the toolchain " + profile_.toolchain() +
                " has no toolkit; one in YAML says where its toolkit is under 'toolkit'");
    }
    if (name == "toolkit") return roots[Root::toolkit];

    const Value& value = profile_.value_named(name);
    if (value.type() == Value::Type::map && !value.fields().empty()) {
      word.fail("the value '" + std::string(name) + "' is a map; name one of its keys, as in ${" +
                std::string(name) + "." + value.fields()[0].key() + "}");
    }
    if (value) return with_toolkit(value.text(), roots);
    const std::vector<std::string> listed = step_.source["environment"].texts();
    const bool is_listed = std::find(listed.begin(), listed.end(), name) != listed.end();
    const auto& variables = commands_.environment_.variables;
    const auto found = variables.find(name);
    if (found != variables.end() && (is_listed || step_.is_in_project)) return found->second;
    if (is_listed) word.fail("the environment variable " + std::string(name) + " is not set; set it");
    if (profile_.own_conditions().count(name) != 0)
      word.fail("'" + std::string(name) + "' is not set; give it on the kernel, or under 'values'");
    return std::nullopt;
  }

  std::vector<std::string_view> names() {
    names_ = profile_.variables_of(step_);
    return {names_.begin(), names_.end()};
  }

  const StepCommands& commands_;
  const ToolchainProfile& profile_;
  const StepTemplate& step_;
  const Occasion& occasion_;
  const Path output_;
  const Facts facts_;
  std::vector<std::string> names_;
};

StepCommands::StepCommands(const ToolchainProfile& profile, const Unit& unit, const Value& keys,
                           const Environment& environment, bool is_for_jit)
    : profile_(profile),
      unit_(unit),
      environment_(environment),
      roots_(roots_of(unit)),
      options_(divide_user_options(unit.options, keys, roots_)),
      facts_(profile.facts_of(unit)) {
  Args& options = options_.options;
  options.erase(std::remove_if(options.begin(), options.end(), is_sanitizer_switch), options.end());
  facts_.conditions.emplace("jit", is_for_jit ? "true" : "false");
}

Facts StepCommands::facts_for(const Occasion& occasion) const {
  Facts facts = facts_;
  facts.variables["name"] = occasion.name;
  if (occasion.key) facts.conditions.emplace("key", facts.variables["key"] = std::to_string(*occasion.key));
  return facts;
}

bool StepCommands::applies(const StepTemplate& step, const Occasion& occasion) const {
  if (!step.source["when"] && !step.source["unless"]) return true;
  const Facts facts = facts_for(occasion);
  return conditions_hold(step.source, profile_.context_for(unit_, facts, roots_));
}

Args StepCommands::sanitizer_stubs() const {
  Args stubs;
  if (!wants_sanitizer(unit_)) return stubs;
  for (const Value& stub : profile_.values()["sanitizer_stubs"].items()) {
    std::string file = with_toolkit(stub.text(), roots_);
    if (!starts_with(file, "/"))
      file = join_path(roots_[Root::toolkit].empty() ? profile_dir_at(stub.where()) : roots_[Root::toolkit],
                       file);
    if (!is_file(file)) stub.fail("the sanitizer needs " + file + ", which is missing; install it");
    stubs.push_back(Arg::input(roots_.parse(file)));
    stubs.back().origin = stub.where();
  }
  return stubs;
}

std::string StepCommands::output_name(const StepTemplate& step, const Occasion& occasion) const {
  const Value& output = step.source["output"];
  const std::string name = Expansion(*this, step, occasion, {}).text_of(output);
  std::vector<std::string_view> parts = split(name, "/");
  parts.erase(std::remove(parts.begin(), parts.end(), "."), parts.end());
  if (starts_with(name, "/") || std::find(parts.begin(), parts.end(), "..") != parts.end()) {
    output.fail("'" + name +
                "' would be written outside the output folder; use a name such as \"${name}.bin\", with no "
                "'..' and no '/' in front");
  }
  if (parts.empty() || ends_with(name, "/") || name.find_first_of("\r\n") != npos)
    output.fail("'" + name + "' cannot be a file's name; use one such as \"${name}.bin\"");
  return join(parts, "/");
}

Path StepCommands::find_tool(const std::string& name, const Location& where) const {
  const std::string& toolkit = roots_[Root::toolkit];
  std::string problem = "cannot find the tool '" + name + "'";
  std::string advice = "install it, or correct its path";
  if (contains(name, "/")) {
    Path path = roots_.locate(name);
    const std::string file = roots_.absolute(path);
    if (environment_.find_program(file)) return path;
    const std::vector<std::string> files = entries_in(std::string(parent_of(file)));
    std::vector<std::string_view> others(files.size());
    std::transform(files.begin(), files.end(), others.begin(),
                   [](const std::string& f) { return name_of(f); });
    if (const std::string near = suggest(name_of(file), others); starts_with(near, "; did"))
      advice = near.substr(2);
    if (is_file(file)) {
      problem = "the tool " + file + " is not executable";
      advice = "run chmod +x on it, or put its interpreter before it";
    }
  } else {
    const bool looks_in_toolkit = !toolkit.empty() && !profile_.steps().empty();
    if (looks_in_toolkit && environment_.find_program(join_path(toolkit, "bin/" + name)))
      return {Root::toolkit, "bin/" + name};
    if (const std::optional<std::string> found = environment_.find_program(name)) return roots_.parse(*found);
    problem += looks_in_toolkit ? " in " + toolkit + "/bin or on PATH" : " on PATH";
    advice = contains(name, " ") ? "no shell splits it, so give each word an item of its own"
                                 : "install it, or give its path, as in \"${profile_dir}/" + name + "\"";
  }
  throw Failure(Failure::Cause::cannot_start_tool, where, problem, advice);
}

Job StepCommands::job(const StepTemplate& step, const Occasion& occasion, const Path& output) const {
  Expansion expansion(*this, step, occasion, output);
  Args words;
  for (const Value& word : step.source["run"].items()) append(words, expansion.words_of(word));
  const Arg tool = words.front();
  if (tool.kind != Arg::Kind::literal) step.source["run"].fail("'run' names no tool; put the tool first");
  words.erase(words.begin());
  return {step.name.empty() ? std::string(name_of(tool.text)) : step.name,
          tools_.get(tool.text, [&] { return find_tool(tool.text, tool.origin); }),
          std::move(words),
          step.dependencies,
          {},
          step.source["environment"].texts()};
}

}  // namespace kiln
