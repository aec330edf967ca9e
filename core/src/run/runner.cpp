#include "run/runner.h"

#include <iomanip>
#include <sstream>

#include "kiln/value.h"
#include "run/slurm/runner.h"
#include "support/text.h"

namespace kiln {
namespace {

/// Puts some words before each command, for distcc and the like.
class PrefixRunner final : public Runner {
 public:
  PrefixRunner(std::vector<std::string> words, const Environment& environment)
      : words_(std::move(words)), environment_(environment) {}

  ProcessResult run(Command command, const Cancellation& cancellation) override {
    command.argv.insert(command.argv.begin(), words_.begin(), words_.end());
    command.argv[0] = runner_program(environment_, words_[0]);
    ProcessResult result = run_process(command, environment_, cancellation);
    result.peak_memory = 0;  // It may be that of the prefix alone, and would mislead a later local build.
    return result;
  }

 private:
  const std::vector<std::string> words_;
  const Environment& environment_;
};

/// A word that starts with a quote runs to the matching one. Nothing is expanded.
std::vector<std::string> words_of(std::string_view text, const Location& where) {
  std::vector<std::string> words;
  std::istringstream stream{std::string(text)};
  while (!(stream >> std::ws).eof()) {
    const char quote = stream.peek() == '\'' ? '\'' : '"';
    if (!(stream >> std::quoted(words.emplace_back(), quote)))
      throw Error(ErrorKind::configuration, where, "the runner's prefix has a quote that is never closed");
  }
  if (words.empty())
    throw Error(ErrorKind::configuration, where, "the runner 'prefix:' needs a command, as in prefix:distcc");
  return words;
}

}  // namespace

std::unique_ptr<Runner> make_runner(std::string_view name, const Location& where, Runner::Settings settings) {
  constexpr std::string_view kPrefix = "prefix:";
  const std::string kind = lower(name);
  if (kind.empty() || kind == "local") return std::make_unique<LocalRunner>(settings.environment);
  if (kind == "slurm") return make_slurm_runner(std::move(settings));
  if (starts_with(kind, kPrefix))
    return std::make_unique<PrefixRunner>(words_of(name.substr(kPrefix.size()), where), settings.environment);
  throw Error(
      ErrorKind::configuration, where,
      "unknown runner '" + std::string(name) + "'" + suggest(name, {"local", "slurm", "prefix:COMMAND"}));
}

std::string runner_program(const Environment& environment, const std::string& name) {
  std::optional<std::string> program = environment.find_program(name);
  if (!program) {
    throw Error(ErrorKind::configuration,
                "cannot find '" + name + "', which the runner needs; install it, or use --runner local");
  }
  return std::move(*program);
}

}  // namespace kiln
