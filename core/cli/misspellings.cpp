#include "cli/misspellings.h"

#include <algorithm>

#include "kiln/session.h"
#include "support/text.h"

namespace kiln::cli {
namespace {

/// As `suggest`, but a name that `word` is the start of wins.
std::string suggest_whole(std::string_view word, const std::vector<std::string_view>& names) {
  const auto whole = std::find_if(names.begin(), names.end(), [&](std::string_view name) {
    return word.size() > 1 && starts_with(name, word);
  });
  return suggest(whole == names.end() ? word : *whole, names);
}

/// The spelling, in quotes, of each command from the end of `path` down that `has` accepts.
template <typename Predicate>
std::vector<std::string> commands_where(const CommandPath& path, Predicate has) {
  std::vector<std::string> found;
  if (has(*path.back())) found.push_back("'" + spelling_of(path) + "'");
  for (const Command& subcommand : path.back()->subcommands) {
    CommandPath below = path;
    below.push_back(&subcommand);
    for (std::string& spelling : commands_where(below, has)) found.push_back(std::move(spelling));
  }
  return found;
}

bool takes(const Command& command, std::string_view flag) {
  const std::vector<std::string_view> flags = command.flags();
  return std::find(flags.begin(), flags.end(), flag) != flags.end();
}

/// Whether it is a compiler's flag, and not one of those that kiln itself gives.
bool suits_a_kernel(std::string_view flag) {
  constexpr gnu::Traits kUnsuited = gnu::kUnknown | gnu::kMakesNoObject | gnu::kNamesOutput;
  return flag != "-c" && (gnu::look_up(gnu::Tool::driver, flag).traits & kUnsuited) == 0;
}

/// Each that a user may set. A test compares them with the manual.
constexpr std::string_view kVariables[] = {"KILN_CACHE_DIR",
                                           "KILN_CACHE_MAX_SIZE",
                                           "KILN_CACHE_MODE",
                                           "KILN_CACHE_SHARED",
                                           "KILN_CALL_LOG",
                                           "KILN_JOBS",
                                           "KILN_LOG",
                                           "KILN_MEMORY_BUDGET",
                                           "KILN_OPC",
                                           "KILN_PLUGIN_PATH",
                                           "KILN_PROFILE_PATH",
                                           "KILN_REMOTE_CACHE",
                                           "KILN_REMOTE_CACHE_CA_FILE",
                                           "KILN_REMOTE_CACHE_READ_ONLY",
                                           "KILN_REMOTE_CACHE_TIMEOUT",
                                           "KILN_REUSE",
                                           "KILN_RUNNER",
                                           "KILN_SLOTS_FILE",
                                           "KILN_WATCH"};

}  // namespace

std::string spelling_of(const CommandPath& path) {
  std::vector<std::string_view> names;
  for (const Command* command : path) names.emplace_back(command->name);
  return join(names, " ");
}

std::string see_help(const CommandPath& path) {
  return "; see 'kiln help" + spelling_of(path).substr(path[0]->name.size()) + "'";
}

std::string suggest_option(std::string_view word, const std::vector<std::string_view>& flags) {
  // The dashes would make any two options look alike.
  std::vector<std::string_view> names;
  for (const std::string_view flag : flags) {
    if (starts_with(flag, "--")) names.push_back(flag.substr(2));
  }
  word.remove_prefix(std::min(word.size(), word.find_first_not_of('-')));
  std::string advice = suggest_whole(word.substr(0, word.find('=')), names);
  return starts_with(advice, "; did") ? advice.insert(advice.find('\'') + 1, "--") : "";
}

Error unknown_command(const CommandPath& path, const std::string& word) {
  if (path.size() == 1 && word == "clean") {
    return {ErrorKind::configuration,
            "unknown command 'clean'; remove the output folder, kiln-out, or empty the cache with 'kiln "
            "cache clear'"};
  }
  std::vector<std::string_view> names;
  for (const Command& command : path.back()->subcommands) names.emplace_back(command.name);
  std::vector<std::string> meant =
      commands_where({path[0]}, [&](const Command& command) { return command.name == word; });
  if (meant.empty() && takes(*path.back(), "--" + word))
    meant = {"'" + spelling_of(path) + " --" + word + "'"};
  const std::string kind = path.size() == 1 ? "" : path.back()->name + " ";
  return {ErrorKind::configuration,
          "unknown " + kind + "command '" + word + "'" +
              (meant.empty() ? suggest_whole(word, names) : "; did you mean " + meant[0] + "?")};
}

Error unknown_option(const CommandPath& path, const std::string& word) {
  const std::string flag = starts_with(word, "--") ? word.substr(0, word.find('=')) : word;
  const std::vector<std::string> owners =
      commands_where({path[0]}, [&](const Command& command) { return takes(command, flag); });
  const std::vector<std::string_view> flags = path.back()->flags();
  std::string advice =
      owners.empty() ? suggest_option(flag, flags) : "; it goes after " + join(owners, " or ");
  const bool is_a_slip = std::any_of(flags.begin(), flags.end(), [&](std::string_view own) {
    return starts_with(own, "--") && (own.substr(1) == flag || is_slip_for(flag, own.substr(1)));
  });
  if (owners.empty() && !is_a_slip && takes(*path.back(), "-D") && suits_a_kernel(flag))
    advice = "; a compiler's flags go under 'options' in kiln.yaml" + see_help(path);
  if (advice.empty()) advice = see_help(path);
  return {ErrorKind::configuration, "'" + spelling_of(path) + "' has no option '" + flag + "'" + advice};
}

Error unexpected_word(const CommandPath& path, const std::string& word) {
  const std::vector<Option>& options = path.back()->options;
  const bool has_a_list = std::any_of(options.begin(), options.end(), std::mem_fn(&Option::holds_a_list));
  std::string advice = !has_a_list && takes(*path.back(), "--soc") ? suggest_soc_option(word) : "";
  if (advice.empty()) advice = (has_a_list ? kCommaAdvice : "") + see_help(path);
  return {ErrorKind::configuration, "'" + spelling_of(path) + "' has no use for '" + word + "'" + advice};
}

std::string suggest_soc_option(const std::string& word) {
  try {
    if (!same_key(word, "auto")) Session().soc(word);
    return "; did you mean '--soc " + word + "'?";
  } catch (const Error&) {
    return "";
  }
}

std::vector<std::string> misspelt_variables(const Environment& environment) {
  constexpr std::string_view kStart = "KILN_";
  constexpr std::size_t kLongestShortName = kStart.size() + 5;
  std::vector<std::string> warnings;
  for (const auto& [name, value] : environment.variables) {
    if (!same_key(name.substr(0, kStart.size()), kStart) ||
        std::find(std::begin(kVariables), std::end(kVariables), name) != std::end(kVariables))
      continue;
    // A name that is further off may be a plugin's, or the project's own.
    for (const std::string_view known : kVariables) {
      // In a short name, another letter makes another word, as in KILN_OPT.
      const bool is_another_word = name.size() == known.size() && name.size() <= kLongestShortName &&
                                   !std::is_permutation(name.begin(), name.end(), known.begin());
      if (same_key(name, known) || (is_slip_for(name, known) && !is_another_word))
        warnings.push_back("kiln has no variable " + name + "; did you mean " + std::string(known) + "?");
    }
  }
  return warnings;
}

}  // namespace kiln::cli
