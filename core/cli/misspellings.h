#pragma once

#include <string>
#include <vector>

#include "cli/command.h"
#include "kiln/error.h"

// What to say about a word that has no place on the command line.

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

}  // namespace kiln::cli
