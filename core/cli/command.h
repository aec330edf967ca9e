#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "kiln/cancellation.h"
#include "kiln/environment.h"

namespace kiln::cli {

inline constexpr int kDone = 0;
inline constexpr int kBuildFailed = 1;
inline constexpr int kBadUsage = 2;

struct Option {
  /// What completion offers for its value, beside `choices`.
  enum class Names { other, socs, kernels, toolchains, runners, commands };

  std::string names;  ///< Such as "-o,--output"; with no dash, a positional argument.
  std::string value;  ///< What the help calls its value; empty for a switch.
  std::string help;
  std::variant<bool*, unsigned*, std::string*, std::vector<std::string>*> target;
  std::vector<std::string> choices;
  Names takes = Names::other;

  bool is_named() const { return names[0] == '-'; }
  /// Whether commas separate several values. In any other, such as a macro, they are text.
  bool takes_a_list() const { return is_named() && (takes == Names::socs || takes == Names::kernels); }
  /// Whether it takes one, and the command line has given it a value.
  bool holds_a_list() const {
    return takes_a_list() && !std::get<std::vector<std::string>*>(target)->empty();
  }
  /// The help, and the choices.
  std::string explanation() const;
};

/// kiln or a subcommand. Only parser.cpp knows the parsing library.
struct Command {
  std::string name;
  std::string summary;
  std::string example;  ///< Shell commands, one to a line.
  std::vector<Option> options;
  /// Returns the exit status, or throws Error. It owns what the options point at.
  std::function<int(const Cancellation&)> run;
  std::vector<Command> subcommands;
  std::string usage;  ///< Only for a command that reads its arguments itself.

  /// Null if it has none of that name.
  const Command* find(std::string_view subcommand) const;
  /// Each spelling of each of its options.
  std::vector<std::string_view> flags() const;
  std::string example_text() const;
  std::string own_help() const { return usage + "\n" + example_text() + "\n"; }
};

Command new_command();
Command help_command();
Command build_command();
Command plan_command();
Command resume_command();
Command doctor_command();
Command plugins_command();
Command completion_command();
Command manual_command();
Command socs_command();
Command init_command();
Command explain_command();
Command cache_command();
Command wrap_command();
Command cc_command();
Command opc_command();

/// kiln itself, with all of them in the order of the help.
Command root_command();

/// Parses the arguments and runs the command that they name.
int dispatch(int argc, char** argv, const Cancellation& cancellation);

/// Answers a completion script, which calls `kiln __complete WORD...`. Nothing for other calls.
std::optional<int> run_as_completer(int argc, char** argv);

/// Runs `kiln wrap`, whose arguments are another command's. Nothing for other calls.
std::optional<int> run_as_wrap(int argc, char** argv, const Cancellation& cancellation);

/// Runs `kiln cc`, or kiln under a compiler's name or one that ends in "ccache". Nothing for other calls.
/// A compiler's arguments are not for the parser, which would also slow every hit.
std::optional<int> run_as_launcher(int argc, char** argv, const Cancellation& cancellation);
/// The same for `kiln opc`, or kiln under the name of that tool.
std::optional<int> run_as_opc(int argc, char** argv, const Cancellation& cancellation);
inline constexpr const char* kOpcModeVariable = "KILN_OPC";

}  // namespace kiln::cli
