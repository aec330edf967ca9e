#pragma once

#include <string>
#include <vector>

#include "cli/command.h"
#include "kiln/error.h"

// What to say about a word that has no place on the command line or in the environment.

namespace kiln::cli {

/// The root command, and then each that was named.
using CommandPath = std::vector<const Command*>;

/// "kiln cache trim".
std::string spelling_of(const CommandPath& path);
/// "; see 'kiln help cache trim'".
std::string see_help(const CommandPath& path);

Error unknown_command(const CommandPath& path, const std::string& word);
Error unknown_option(const CommandPath& path, const std::string& word);
Error unexpected_word(const CommandPath& path, const std::string& word);

/// "; did you mean '--name'?" for the long option among `flags` that `word` is near, or starts. Else empty.
std::string suggest_option(std::string_view word, const std::vector<std::string_view>& flags);
/// "; did you mean '--soc WORD'?" if `word` names a SoC. Else empty.
std::string suggest_soc_option(const std::string& word);
inline constexpr const char* kCommaAdvice = " (to give an option several names, put commas between them)";

/// A warning for each variable whose name is a slip for one of kiln's.
std::vector<std::string> misspelt_variables(const Environment& environment);

}  // namespace kiln::cli
