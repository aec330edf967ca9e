#include "profile/step_template.h"

#include <algorithm>
#include <array>

#include "support/stage.h"
#include "support/text.h"

namespace kiln {
namespace {

bool runs_nothing(const Value& step) {
  return step["run"].type() == Value::Type::list && step["run"].items().empty();
}

/// Returns how often it names the output.
std::size_t note_variables(const Value& word, StepTemplate& step) {
  std::size_t outputs = 0;
  const auto note = [&](std::string_view name) {
    step.variables.emplace(name, word.where());
    if (name == "key" && step.stage != Stage::compile)
      word.fail("only a compile has a ${key}, as every other step runs once for all keys");
    if (name == "output") ++outputs;
    return std::optional<std::string>("");
  };
  substitute(word.text(), {note, nullptr}, word.where());
  return outputs;
}

[[noreturn]] void fail_without_output(const StepTemplate& step) {
  const std::vector<std::string_view> given = step.given_variables();
  for (const auto& [name, where] : step.variables) {
    const std::string advice = suggest(name, given);
    if (name != "output" && contains(advice, "'output'"))
      throw Error(ErrorKind::configuration, where, "the variable '" + name + "' is not set" + advice);
  }
  step.source["run"].fail("the tool is not told where to write; add \"${output}\" to 'run'");
}

void read_command(StepTemplate& step) {
  const Value& source = step.source;
  const Value& run = source.at("run");
  if (run.items().empty()) run.fail("'run' is empty; give the tool and its arguments");
  std::size_t outputs = 0;
  for (const Value& word : run.items()) {
    check_not_cut_at_comma({word.text(), word.where()});
    outputs += note_variables(word, step);
    if (outputs > 0 && &word == run.items().begin())
      word.fail("no shell reads 'run', so write it as a list of words: [tool, \"${input}\", \"${output}\"]");
    if (outputs > 1) word.fail("a step has one output; name ${output} once");
  }
  if (source["output"]) note_variables(source["output"], step);
  if (outputs == 0) fail_without_output(step);

  source["environment"].texts();
  if (const Value& choice = source["dependencies"]) {
    constexpr std::array kKinds = {Dependencies::watched, Dependencies::compiler, Dependencies::declared};
    step.dependencies = kKinds.at(choice.choice({"watched", "compiler", "declared"}));
  }
}

StepTemplate read_name(const Value& source) {
  StepTemplate step{source};
  if (const Value& name = source["name"]) {
    step.name = name.text();
    if (step.name.empty() || step.name.find_first_of("\r\n") != npos)
      name.fail("a step's name is a word or two, such as 'strip'");
  }
  return step;
}

StepTemplate read_later_step(const Value& source) {
  source.expect_keys(
      {"name", "run", "output", "when", "unless", "environment", "dependencies", "plugin", "with"});
  StepTemplate step = read_name(source);
  if (source["plugin"]) {
    source["plugin"].text();
    for (const char* key : {"run", "output", "environment", "dependencies"}) {
      if (source[key]) source[key].fail("a plugin makes its own steps; remove '" + std::string(key) + "'");
    }
  } else if (source["with"]) {
    source["with"].fail("'with' is for a 'plugin'; put a tool's arguments in 'run'");
  } else if (step.name.empty() || !runs_nothing(source)) {
    read_command(step);
  }
  return step;
}

void check_step_conditions(const StepTemplate& step, ConditionSchema schema) {
  if (step.stage != Stage::compile) schema.erase("key");
  check_conditions(step.source, schema);
}

}  // namespace

std::vector<std::string_view> StepTemplate::given_variables() const {
  std::vector<std::string_view> names = {"name",    "entry",       "source",  "input",          "inputs",
                                         "output",  "defines",     "options", "include_dirs",   "soc",
                                         "toolkit", "profile_dir", "project", "sanitizer_stubs"};
  if (stage == Stage::compile) names.emplace_back("key");
  for (const Value& variable : source["environment"].items()) names.emplace_back(variable.text());
  return names;
}

std::vector<StepTemplate> read_steps(const Value& list, const ConditionSchema& schema) {
  std::vector<StepTemplate> steps;
  for (const Value& source : list.items()) {
    source.expect_keys({"stage", "name", "run", "output", "when", "unless", "environment", "dependencies"});
    StepTemplate step = read_name(source);
    const Value& stage = source.at("stage");
    if (same_key(stage.text(), "after_link")) stage.fail("'after_link' is a list of its own, beside 'steps'");
    step.stage = static_cast<Stage>(1 + stage.choice({"generate", "compile", "merge", "link", "describe"}));
    if (!steps.empty() && step.stage < steps.back().stage) {
      stage.fail("the stage " + std::string(to_string(step.stage)) + " comes before " +
                 std::string(to_string(steps.back().stage)) + "; move this step up");
    }
    read_command(step);
    source.at("output");
    check_step_conditions(step, schema);
    steps.push_back(std::move(step));
  }
  if (steps.empty() || steps.front().stage == Stage::describe)
    list.fail("no step makes a binary; add one with 'stage: compile'");
  return steps;
}

void check_after_link(const Value& list) {
  std::map<std::string, Location> places;
  for (const Value& source : list.items()) {
    const StepTemplate step = read_later_step(source);
    if (step.name.empty()) continue;
    const auto [first, is_new] = places.emplace(lower(step.name), source.where());
    if (runs_nothing(source)) {
      places.erase(first);
    } else if (!is_new) {
      source["name"].fail("two steps are named '" + step.name + "'; rename this one, or the one at " +
                          first->second.str());
    }
  }
}

void add_after_link(std::vector<StepTemplate>& steps, const Value& list, const ConditionSchema& schema,
                    bool is_in_project, std::set<std::string>& warnings) {
  for (const Value& source : list.items()) {
    StepTemplate step = read_later_step(source);
    step.is_in_project = is_in_project;
    check_step_conditions(step, schema);
    const auto namesake = std::find_if(steps.begin(), steps.end(), [&](const StepTemplate& other) {
      return !step.name.empty() && same_key(other.name, step.name);
    });
    if (!runs_nothing(source)) {
      (namesake != steps.end() ? *namesake : steps.emplace_back()) = std::move(step);
    } else if (source["when"] || source["unless"]) {
      source["run"].fail("a step is removed under no condition; give it again, with an 'unless'");
    } else if (namesake != steps.end()) {
      steps.erase(namesake);
    } else {
      std::vector<std::string_view> names;
      for (const StepTemplate& other : steps) {
        if (!other.name.empty()) names.emplace_back(other.name);
      }
      warnings.insert(source.where().str() + ": there is no step '" + step.name + "' to remove" +
                      suggest(step.name, names));
    }
  }
}

}  // namespace kiln
