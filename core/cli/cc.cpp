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

int zero_statistics(const Cancellation& /*cancellation*/) {
  if (const std::unique_ptr<Store> store = open_store(Options(), {}))
    update_statistics(*store, [](Statistics& statistics) { statistics = {statistics.size}; });
  return kDone;
}

int answer_with(const std::string& text) {
  print(text);
  return kDone;
}

struct OwnOption {
  std::string_view short_form;
  std::string_view long_form;
  int (*answer)(const Cancellation&);
};

/// Build scripts ask these of a program named ccache.
constexpr OwnOption kOwnOptions[] = {
    {"-s", "--show-stats", [](const Cancellation& stop) { return run_cache_command("stats", stop); }},
    {"-c", "--cleanup", [](const Cancellation& stop) { return run_cache_command("trim", stop); }},
    {"-C", "--clear", [](const Cancellation& stop) { return run_cache_command("clear", stop); }},
    {"-z", "--zero-stats", zero_statistics},
    {"-V", "--version", [](const Cancellation&) { return answer_with("kiln " KILN_VERSION "\n"); }},
    {"-h", "--help", [](const Cancellation&) { return answer_with(cc_command().own_help()); }}};

OwnOption own_option(std::string_view word) {
  if (word == "-sv") word = "-s";  // kiln has no more to show.
  std::vector<std::string_view> known;
  for (const OwnOption& option : kOwnOptions) {
    if (word == option.short_form || word == option.long_form) return option;
    known.push_back(option.long_form);
  }
  const std::string near = starts_with(word, "--") ? suggest_option(word, known) : "";
  throw Error(ErrorKind::configuration,
              "expected a compiler, found '" + std::string(word) + "'" +
                  (near.empty() ? "; name the compiler first, as in 'kiln cc g++ -c a.cpp'" : near) +
                  "\nnote: the launcher takes its settings from KILN_ variables, and 'kiln cc --help' lists "
                  "its options");
}

int run_launcher(const std::vector<std::string>& words, const Cancellation& cancellation) {
  if (words.empty()) {
    std::fputs(cc_command().own_help().c_str(), stderr);
    return kBadUsage;
  }
  if (!starts_with(words[0], "-")) return launch(words, Environment::current(), cancellation);
  // All are checked first: with the compiler left out, its -C would clear the cache.
  std::vector<OwnOption> options(words.size());
  std::transform(words.begin(), words.end(), options.begin(), own_option);
  for (const OwnOption& option : options) {
    if (const int status = option.answer(cancellation); status != kDone) return status;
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
