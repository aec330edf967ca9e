#include <sys/resource.h>

#include <csignal>
#include <cstdio>

#include "cli/command.h"
#include "cli/console.h"
#include "cli/misspellings.h"
#include "front_end/stand_in.h"
#include "support/failure.h"
#include "support/file.h"
#include "support/text.h"
#include "wrap/relay.h"
#include "wrap/summary.h"
#include "wrap/takeover.h"

namespace kiln::cli {
namespace {

constexpr const char* kWrapUsage = R"(Usage: kiln wrap [--] COMMAND ARGS...

Runs a project's own build with kiln in place of CANN's operator compiler, and as CMake's compiler
launcher. It changes no file of the project or the toolkit, and ends with a summary of what kiln did.
)";

// As a shell has them.
constexpr int kCannotRun = 126;
constexpr int kNotFound = 127;

int show_wrap_usage(const Cancellation& /*cancellation*/) {
  std::fputs(wrap_command().own_help().c_str(), stderr);
  return kBadUsage;
}

ProcessResult run_wrapped(const std::vector<std::string>& argv) {
  const Environment outer = Environment::current();
  check_mode(kOpcModeVariable, outer);
  for (const std::string& slip : misspelt_variables(outer))
    std::fprintf(stderr, "kiln: warning: %s\n", slip.c_str());
  Environment environment = outer;
  const Takeover takeover = Takeover::load(environment);
  const TemporaryFolder scratch(temporary_root(environment), "kiln-wrap-");
  const std::string log = environment.variables[kCallLogVariable] = join_path(scratch.path(), "calls.jsonl");
  std::vector<std::string> lines = takeover.apply(environment, scratch.path());

  const std::optional<std::string> program = environment.find_program(argv[0]);
  if (!program) {
    const bool is_there = contains(argv[0], "/") && exists(argv[0]);
    const std::string advice = contains(argv[0], "=")   ? "; set variables before 'kiln wrap'"
                               : contains(argv[0], " ") ? "; give each word of the command as an argument"
                               : is_file(argv[0]) ? "; for the one in this folder, write './" + argv[0] + "'"
                                                  : "";
    print_error(Error(ErrorKind::configuration, is_there ? "'" + argv[0] + "' is not executable"
                                                         : "cannot find '" + argv[0] + "'" + advice));
    return {is_there ? kCannotRun : kNotFound};
  }
  ProcessResult result;
  try {
    result = run_relaying_signals(*program, argv, environment);
  } catch (const Failure& failure) {
    print_error(failure);
    return {kCannotRun};
  }

  const std::vector<LoggedCall> calls = read_call_log(log);
  for (const LoggedCall& call : calls) log_call(outer, call);
  for (std::string& line : summarise(calls, takeover.probes, !result.succeeded()))
    lines.push_back(std::move(line));
  for (const std::string& line : lines) std::fprintf(stderr, "kiln: %s\n", line.c_str());
  return result;
}

/// Dying by the command's signal tells a calling shell or make to stop as well.
void die_by(int signal) {
  const rlimit no_core{};
  ::setrlimit(RLIMIT_CORE, &no_core);
  std::signal(signal, SIG_DFL);
  std::raise(signal);
}

}  // namespace

Command wrap_command() {
  return {"wrap",
          "Run another build with kiln in place of its compilers",
          "kiln wrap pip install -e .\nkiln wrap bash build.sh",
          {},
          show_wrap_usage,
          {},
          kWrapUsage};
}

std::optional<int> run_as_wrap(int argc, char** argv, const Cancellation& cancellation) {
  if (argc < 2 || std::string_view(argv[1]) != "wrap") return std::nullopt;
  const std::string first = argc > 2 ? argv[2] : "";
  if (first == "-h" || first == "--help") {
    print(wrap_command().own_help());
    return kDone;
  }
  const std::vector<std::string> words(argv + (first == "--" ? 3 : 2), argv + argc);
  if (words.empty()) return show_wrap_usage(cancellation);
  if (first != "--" && starts_with(first, "-")) {
    print_error(Error(ErrorKind::configuration,
                      "'kiln wrap' has no option '" + first + "'" + suggest_option(first, {"--help"})));
    return show_wrap_usage(cancellation);
  }
  const ProcessResult result = run_wrapped(words);
  if (result.signal != 0) die_by(result.signal);
  return result.exit_status;
}

}  // namespace kiln::cli
