#include <algorithm>
#include <cstdio>

#include "cache/statistics.h"
#include "cli/command.h"
#include "cli/console.h"
#include "cli/misspellings.h"
#include "engine/settings.h"
#include "launcher/compiler_link.h"
#include "launcher/launcher.h"
#include "support/file.h"
#include "support/text.h"

namespace kiln::cli {
namespace {

constexpr const char* kUsage = R"(Usage: kiln cc COMPILER ARGS...
       kiln-ccache COMPILER ARGS...

Runs a compiler through kiln's cache, within the CPU and memory that all launchers share.
A link to kiln that is named after a compiler stands for the next program of that name on PATH.

In place of a compiler, as with ccache:
  -s, --show-stats    kiln cache stats
  -c, --cleanup       kiln cache trim
  -C, --clear         kiln cache clear
  -z, --zero-stats    Reset the counts
  -V, --version
  -h, --help
)";

int run_cache_command(std::string_view name, const Cancellation& cancellation) {
  for (const Command& command : cache_command().subcommands) {
    if (command.name == name) return command.run(cancellation);
  }
  return kBadUsage;
}

/// Build scripts ask these of a program named ccache.
constexpr std::pair<std::string_view, std::string_view> kOwnOptions[] = {
    {"-s", "--show-stats"}, {"-sv", "--show-stats"}, {"-c", "--cleanup"}, {"-C", "--clear"},
    {"-z", "--zero-stats"}, {"-V", "--version"},     {"-h", "--help"}};

std::string_view long_form_of(const std::string& word) {
  std::vector<std::string_view> known;
  for (const auto& [short_form, long_form] : kOwnOptions) {
    if (word == short_form || word == long_form) return long_form;
    known.push_back(long_form);
  }
  const std::string near = starts_with(word, "--") ? suggest_option(word, known) : "";
  throw Error(ErrorKind::configuration,
              "expected a compiler, found '" + word + "'" +
                  (near.empty() ? "; name the compiler first, as in 'kiln cc g++ -c a.cpp'" : near) +
                  "\nnote: the launcher takes its settings from KILN_ variables, and 'kiln cc --help' lists "
                  "its options");
}

int answer(std::string_view option, const Cancellation& cancellation) {
  if (option == "--show-stats") return run_cache_command("stats", cancellation);
  if (option == "--cleanup") return run_cache_command("trim", cancellation);
  if (option == "--clear") return run_cache_command("clear", cancellation);
  if (option == "--zero-stats") {
    if (const std::unique_ptr<Store> store = open_store(Options(), {}))
      update_statistics(*store, [](Statistics& statistics) { statistics = {statistics.size}; });
  } else {
    print(option == "--version" ? "kiln " KILN_VERSION "\n" : cc_command().own_help());
  }
  return kDone;
}

int run_launcher(const std::vector<std::string>& words, const Cancellation& cancellation) {
  if (words.empty()) {
    std::fputs(cc_command().own_help().c_str(), stderr);
    return kBadUsage;
  }
  if (!starts_with(words[0], "-")) return launch(words, Environment::current(), cancellation);
  // All are checked first: with the compiler left out, its -C would clear the cache.
  std::vector<std::string_view> options(words.size());
  std::transform(words.begin(), words.end(), options.begin(), long_form_of);
  for (const std::string_view option : options) {
    if (const int status = answer(option, cancellation); status != kDone) return status;
  }
  return kDone;
}

}  // namespace

Command cc_command() {
  return {"cc",
          "Run a compiler of another build through the cache",
          "make CXX=\"kiln cc g++\"\ncmake -B build -DCMAKE_CXX_COMPILER_LAUNCHER=kiln-ccache",
          {},
          [](const Cancellation& cancellation) { return run_launcher({}, cancellation); },
          {},
          kUsage};
}

std::optional<int> run_as_launcher(int argc, char** argv, const Cancellation& cancellation) {
  if (argc > 0 && ends_with(argv[0], "ccache")) return run_launcher({argv + 1, argv + argc}, cancellation);
  if (argc > 0 && is_compiler_name(name_of(argv[0]))) return run_launcher({argv, argv + argc}, cancellation);
  if (argc > 1 && std::string_view(argv[1]) == "cc")
    return run_launcher({argv + 2, argv + argc}, cancellation);
  return std::nullopt;
}

}  // namespace kiln::cli
