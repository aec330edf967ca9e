#include <CLI/CLI.hpp>

#include "cli/command.h"
#include "cli/misspellings.h"
#include "kiln/value.h"
#include "support/text.h"

namespace kiln::cli {
namespace {

void declare(CLI::App& app, const Option& option) {
  if (option.names == "--version") {
    app.set_version_flag(option.names, "kiln " KILN_VERSION);
    return;
  }
  CLI::Option* declared = std::visit(
      [&](auto* target) {
        if constexpr (std::is_same_v<decltype(target), bool*>) {
          return app.add_flag(option.names, *target, option.explanation());
        } else {
          return app.add_option(option.names, *target, option.explanation())->type_name(option.value);
        }
      },
      option.target);
  if (!std::holds_alternative<std::vector<std::string>*>(option.target)) {
    declared->multi_option_policy(CLI::MultiOptionPolicy::TakeLast);
  } else if (option.is_named()) {
    // Otherwise "--soc A FILE" would take FILE for a second SoC.
    declared->allow_extra_args(false);
    if (option.takes_a_list()) declared->delimiter(',');
  }
}

/// Declares `command`, and the subcommands that `path` leads to; below the end of that, all of them.
/// Declaring options takes a measurable share of a build with nothing to do.
void declare(CLI::App& app, const Command& command, const CommandPath& path, std::size_t depth) {
  app.footer(command.example_text());
  for (const Option& option : command.options) declare(app, option);
  for (const Command& subcommand : command.subcommands) {
    if (depth + 1 < path.size() && path[depth + 1] != &subcommand) continue;
    declare(*app.add_subcommand(subcommand.name, subcommand.summary), subcommand, path, depth + 1);
  }
}

/// The root, and the commands that the first words name.
CommandPath path_in(const Command& root, const std::vector<std::string>& words) {
  CommandPath path = {&root};
  for (const std::string& word : words) {
    if (path.back()->subcommands.empty() || starts_with(word, "-")) break;
    const Command* next = path.back()->find(word);
    if (next == nullptr) throw unknown_command(path, word);
    path.push_back(next);
  }
  return path;
}

std::string help_for(const CommandPath& path) {
  const Command& command = *path.back();
  if (!command.usage.empty()) return command.own_help();
  CLI::App app(command.summary, spelling_of(path));
  declare(app, command, {}, 0);
  return app.help();
}

void check_choices(const Command& command) {
  for (const Option& option : command.options) {
    const auto* const* given = std::get_if<std::string*>(&option.target);
    if (given == nullptr || option.choices.empty() || (*given)->empty()) continue;
    const auto chosen = std::find_if(option.choices.begin(), option.choices.end(),
                                     [&](const std::string& choice) { return same_key(choice, **given); });
    if (chosen == option.choices.end()) {
      throw Error(ErrorKind::configuration,
                  option.names + " cannot be '" + **given + "'" +
                      suggest(**given, {option.choices.begin(), option.choices.end()}));
    }
  }
}

}  // namespace

Command help_command() {
  const auto words = std::make_shared<std::vector<std::string>>();
  return {"help",
          "Show the options of a command, and an example",
          "kiln help build\nkiln help cache trim",
          {{"COMMAND", "", "The command (default: list them all)", words.get(), {}, Option::Names::commands}},
          [words](const Cancellation&) {
            const Command root = root_command();
            const CommandPath path = path_in(root, *words);
            if (path.size() <= words->size()) throw unexpected_word(path, (*words)[path.size() - 1]);
            std::cout << help_for(path);
            return kDone;
          }};
}

int dispatch(int argc, char** argv, const Cancellation& cancellation) {
  const Command root = root_command();
  const CommandPath path = path_in(root, {argv + std::min(argc, 1), argv + argc});
  const Command& command = *path.back();
  CLI::App app(root.summary, root.name);
  declare(app, root, path, 0);
  try {
    app.parse(argc, argv);
  } catch (const CLI::CallForVersion& version) {
    return app.exit(version);
  } catch (const CLI::CallForHelp&) {
    std::cout << (path.size() == 1 ? app.help() : help_for(path));
    return kDone;
  } catch (const CLI::ParseError& error) {
    // A misspelt option leaves its value for another argument, so it comes before any other complaint.
    const std::vector<std::string> left = app.remaining(true);
    for (const std::string& word : left) {
      if (starts_with(word, "-") && word.find_first_not_of('-') != npos) throw unknown_option(path, word);
    }
    if (!left.empty()) throw unexpected_word(path, left.back());
    throw Error(ErrorKind::configuration, error.what() + see_help(path));
  }
  if (!command.run) {
    std::cerr << help_for(path);
    return kBadUsage;
  }
  check_choices(command);
  return command.run(cancellation);
}

}  // namespace kiln::cli
