#include "cli/command.h"

#include <algorithm>

#include "support/text.h"

namespace kiln::cli {

std::string Option::explanation() const {
  return choices.empty() ? help : help + ": " + join(choices, ", ");
}

const Command* Command::find(std::string_view subcommand) const {
  const auto found = std::find_if(subcommands.begin(), subcommands.end(),
                                  [&](const Command& command) { return command.name == subcommand; });
  return found == subcommands.end() ? nullptr : &*found;
}

std::vector<std::string_view> Command::flags() const {
  std::vector<std::string_view> all;
  for (const Option& option : options) {
    if (!option.is_named()) continue;
    for (const std::string_view flag : split(option.names, ",")) all.push_back(flag);
  }
  all.emplace_back("--help");
  return all;
}

std::string Command::example_text() const {
  return "Example:\n  " + join(split(example, "\n"), "\n  ");
}

Command root_command() {
  Command root{"kiln", "kiln builds accelerator kernels.",
               "kiln new hello\nkiln build hello\nkiln help build"};
  root.options = {{"--version", "", "Print the version"}};  // The parser answers it.
  root.subcommands = {new_command(),   build_command(),  plan_command(),       resume_command(),
                      wrap_command(),  cc_command(),     opc_command(),        init_command(),
                      socs_command(),  doctor_command(), plugins_command(),    explain_command(),
                      cache_command(), help_command(),   completion_command(), manual_command()};
  return root;
}

}  // namespace kiln::cli
