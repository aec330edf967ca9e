#include <algorithm>

#include "cli/command.h"
#include "cli/console.h"
#include "pipeline/targets.h"
#include "support/text.h"

namespace kiln::cli {
namespace {

struct Candidate {
  std::string word;
  std::string description;
};

using Candidates = std::vector<Candidate>;

const Option* option_named(const Command& command, std::string_view flag) {
  for (const Option& option : command.options) {
    const std::vector<std::string_view> names = split(option.names, ",");
    if (option.is_named() && std::find(names.begin(), names.end(), flag) != names.end()) return &option;
  }
  return nullptr;
}

/// What the words before the one that is being typed have said.
struct TypedSoFar {
  const Command* command;
  const Option* awaits_value = nullptr;
  std::vector<std::string> arguments;

  void read(const std::string& word) {
    // bash makes three words of "--soc=host".
    if (awaits_value != nullptr && word == "=") return;
    if (std::exchange(awaits_value, nullptr) != nullptr) return;
    if (starts_with(word, "-")) {
      const Option* option = option_named(*command, word);
      if (option != nullptr && !option->value.empty()) awaits_value = option;
    } else if (const Command* subcommand = command->find(word)) {
      command = subcommand;
    } else {
      arguments.push_back(word);
    }
  }
};

Candidates subcommands_of(const Command* command) {
  Candidates candidates;
  if (command == nullptr) return candidates;
  for (const Command& subcommand : command->subcommands)
    candidates.push_back({subcommand.name, subcommand.summary});
  return candidates;
}

Candidates flags_taken_by(const Command& command) {
  Candidates candidates;
  for (const std::string_view flag : command.flags()) {
    const Option* option = option_named(command, flag);
    candidates.push_back({std::string(flag), option == nullptr ? "Show the options" : option->help});
  }
  return candidates;
}

Candidates values_of(const Option& option, const Command& root, const std::vector<std::string>& arguments) {
  Candidates candidates;
  for (const std::string& choice : option.choices) candidates.push_back({choice});
  const Environment environment = Environment::current();
  LocalRunner runner(environment);
  Targets targets(environment, runner);
  switch (option.takes) {
    case Option::Names::socs:
      candidates.push_back({"auto", "Ask the device"});
      for (const Soc& soc : targets.catalog().all())
        candidates.push_back({soc.name, soc.own("description") ? soc.own("description").text() : ""});
      break;
    case Option::Names::kernels: {
      const Project project = Project::load(arguments.empty() ? "kiln.yaml" : arguments[0]);
      for (const Value& kernel : project.document()["kernels"].items())
        candidates.push_back({kernel.at("name").text()});
      break;
    }
    case Option::Names::toolchains:
      for (std::string& name : targets.toolchains()) candidates.push_back({std::move(name)});
      break;
    case Option::Names::runners:
      return {{"local"}, {"slurm"}};
    case Option::Names::commands:
      return subcommands_of(arguments.empty()       ? &root
                            : arguments.size() == 1 ? root.find(arguments[0])
                                                    : nullptr);
    case Option::Names::other:
      break;
  }
  return candidates;
}

/// Prints a line for each way to complete the last word: the whole word, a tab and a description.
void print_candidates(const std::vector<std::string>& words) {
  const Command root = root_command();
  TypedSoFar typed{&root};
  for (std::size_t i = 0; i + 1 < words.size(); ++i) typed.read(words[i]);
  const Command& command = *typed.command;
  const Option* option = typed.awaits_value;
  const std::string current = option != nullptr && words.back() == "=" ? "" : words.back();

  std::size_t start = 0;  // Of the name that is being typed.
  if (option == nullptr && starts_with(current, "--") && contains(current, "=")) {
    start = current.find('=') + 1;
    option = option_named(command, current.substr(0, start - 1));
  } else if (option == nullptr && !starts_with(current, "-") && !command.options.empty()) {
    const Option& first = command.options.front();
    if (!first.is_named() && (typed.arguments.empty() || first.takes == Option::Names::commands))
      option = &first;
  }
  if (option != nullptr && option->takes_a_list()) start = std::max(start, current.rfind(',') + 1);

  const Candidates candidates = option != nullptr           ? values_of(*option, root, typed.arguments)
                                : starts_with(current, "-") ? flags_taken_by(command)
                                                            : subcommands_of(&command);
  for (const auto& [word, description] : candidates) {
    if (starts_with(lower(word), lower(current.substr(start))))
      print(current.substr(0, start) + word + "\t" + join(split(description, "\t\r\n"), " ") + "\n");
  }
}

}  // namespace

std::optional<int> run_as_completer(int argc, char** argv) {
  if (argc < 3 || std::string_view(argv[1]) != "__complete") return std::nullopt;
  print_candidates({argv + 2, argv + argc});
  return kDone;
}

}  // namespace kiln::cli
