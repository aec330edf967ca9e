#include <CLI/CLI.hpp>

#include "cli/command.h"
#include "kiln/value.h"

namespace kiln::cli {
namespace {

void declare(CLI::App& app, const Option& option) {
  CLI::Option* declared = std::visit(
      [&](auto* target) {
        if constexpr (std::is_same_v<decltype(target), bool*>) {
          return app.add_flag(option.names, *target, option.help);
        } else {
          return app.add_option(option.names, *target, option.help)->type_name(option.value);
        }
      },
      option.target);
  if (std::holds_alternative<std::vector<std::string>*>(option.target)) {
    // Otherwise "--soc A FILE" would take FILE for a second SoC.
    if (option.names[0] == '-') declared->allow_extra_args(false)->delimiter(',');
  } else {
    declared->multi_option_policy(CLI::MultiOptionPolicy::TakeLast);
  }
  if (!option.choices.empty()) declared->transform(CLI::IsMember(option.choices, CLI::ignore_case));
}

void declare(CLI::App& parent, const Command& command, const Command*& chosen) {
  CLI::App& app = *parent.add_subcommand(command.name, command.summary);
  for (const Option& option : command.options) declare(app, option);
  for (const Command& subcommand : command.subcommands) declare(app, subcommand, chosen);
  if (!command.run) app.require_subcommand(1);
  app.preparse_callback([&](std::size_t /*arguments*/) { chosen = &command; });
}

}  // namespace

int dispatch(int argc, char** argv, const Cancellation& cancellation) {
  const std::vector<Command> all = commands();
  const std::string first = argc > 1 ? argv[1] : "--help";
  CLI::App app("kiln builds accelerator kernels.", "kiln");
  app.set_version_flag("--version", "kiln " KILN_VERSION);
  app.require_subcommand(1);
  const Command* chosen = nullptr;
  std::vector<std::string_view> names;
  for (const Command& command : all) {
    names.emplace_back(command.name);
    // Declaring options takes a measurable share of a build with nothing to do.
    if (first[0] == '-' || first == command.name) declare(app, command, chosen);
  }
  if (app.get_subcommands({}).empty())
    throw Error(ErrorKind::configuration, "unknown command '" + first + "'" + suggest(first, names));
  if (argc == 1) {
    std::cerr << app.help();
    return kBadUsage;
  }
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? kDone : kBadUsage;
  }
  return chosen->run(cancellation);
}

}  // namespace kiln::cli
