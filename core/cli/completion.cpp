#include "cli/command.h"
#include "cli/console.h"
#include "support/text.h"

namespace kiln::cli {
namespace {

/// A shell word that expands to the values of `option`; empty if they are files or cannot be listed.
std::string values_of(const Option& option) {
  if (option.value == "SOC") return "\"auto $(\"$1\" socs 2>/dev/null | cut -d' ' -f1)\"";
  return option.choices.empty() ? "" : shell_quote(join(option.choices, " "));
}

/// The arms of a `case` on "WORDS SO FAR:PREVIOUS WORD". Subcommands come first, since the first match wins.
std::string arms_for(const Command& command, const std::string& path) {
  std::string arms;
  std::vector<std::string_view> names;
  for (const Command& subcommand : command.subcommands) {
    arms += arms_for(subcommand, path + subcommand.name + " ");
    names.emplace_back(subcommand.name);
  }
  const std::string typed = shell_quote(path) + "*";
  std::vector<std::string_view> flags = {"--help"};
  for (const Option& option : command.options) {
    if (option.names[0] != '-') continue;
    for (const std::string_view flag : split(option.names, ",")) {
      flags.push_back(flag);
      const std::string values = values_of(option);
      if (!values.empty()) arms += "    " + typed + ":" + std::string(flag) + ") words=" + values + " ;;\n";
    }
  }
  arms += "    " + typed + ") flags=" + shell_quote(join(flags, " "));
  return arms + (names.empty() ? "" : " words=" + shell_quote(join(names, " "))) + " ;;\n";
}

int print_completion(const Cancellation& /*cancellation*/) {
  const Command root{"kiln", "", {{"--version"}}, {}, commands()};
  print(
      "# bash completion for kiln, written by 'kiln completion'.\n"
      "_kiln() {\n"
      "  local words='' flags='' current=${COMP_WORDS[COMP_CWORD]} IFS=$' \\t\\n'\n"
      "  case \"kiln ${COMP_WORDS[*]:1:COMP_CWORD-1} :${COMP_WORDS[COMP_CWORD-1]}\" in\n" +
      arms_for(root, "kiln ") +
      "  esac\n"
      "  [[ $current == -* ]] && words=$flags\n"
      "  mapfile -t COMPREPLY < <(compgen -W \"$words\" -- \"$current\")\n"
      "}\n"
      "complete -o default -F _kiln kiln\n");
  return kDone;
}

}  // namespace

Command completion_command() {
  return {"completion", "Print the completion script for bash", {}, print_completion};
}

}  // namespace kiln::cli
