#include "cli/command.h"
#include "cli/console.h"
#include "support/text.h"

namespace kiln::cli {
namespace {

std::string roff(std::string_view text) {
  std::string escaped = "\\&";  // Keeps a leading dot or quote from starting a request.
  for (const char c : text) escaped += c == '-' ? "\\-" : c == '\\' ? "\\e" : std::string(1, c);
  return escaped;
}

std::string entry_for(const Option& option) {
  std::string text = ".TP\n\\fB" + roff(join(split(option.names, ","), ", ")) + "\\fR";
  if (!option.value.empty()) text += " \\fI" + roff(option.value) + "\\fR";
  return text + "\n" + roff(option.explanation()) + ".\n";
}

std::string section_for(const Command& command, const std::string& parent) {
  const std::string path = parent + " " + command.name;
  std::string text = ".SS " + roff(path) + "\n" + roff(command.summary) + ".\n";
  for (const Option& option : command.options) text += entry_for(option);
  text += ".PP\nExample:\n.RS\n.nf\n";
  for (const std::string_view line : split(command.example, "\n")) text += roff(line) + "\n";
  text += ".fi\n.RE\n";
  for (const Command& subcommand : command.subcommands) text += section_for(subcommand, path);
  return text;
}

int print_manual(const Cancellation& /*cancellation*/) {
  print(".TH KILN 1 \"\" \"kiln " KILN_VERSION
        "\" \"User Commands\"\n"
        ".SH NAME\nkiln \\- a compiler driver for accelerator kernels\n"
        ".SH SYNOPSIS\n\\fBkiln\\fR \\fICOMMAND\\fR [\\fIOPTION\\fR]...\n"
        ".SH COMMANDS\n");
  const Command root = root_command();
  for (const Command& command : root.subcommands) print(section_for(command, "kiln"));
  print(
      ".SH EXIT STATUS\n0 if done, 1 if a build or a check failed, 2 for bad usage or configuration.\n"
      ".SH SEE ALSO\nThe manual in share/doc/kiln of kiln's install. Start with tutorial.md; "
      "cli.md lists the KILN_ variables.\n");
  return kDone;
}

}  // namespace

Command manual_command() {
  return {"manual", "Print the man page", "kiln manual | man -l -", {}, print_manual};
}

}  // namespace kiln::cli
