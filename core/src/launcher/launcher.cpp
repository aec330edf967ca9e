#include "launcher/launcher.h"

#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstdio>
#include <cstdlib>

#include "cache/statistics.h"
#include "engine/call_log.h"
#include "engine/settings.h"
#include "exec/step_runner.h"
#include "exec/written_files.h"
#include "launcher/compiler_link.h"
#include "launcher/placement.h"
#include "launcher/response_files.h"
#include "run/machine_slots.h"
#include "run/slots.h"
#include "support/text.h"

namespace kiln {
namespace {

/// Tells a launcher inside the compiler what the one outside is doing.
constexpr const char* kOuterVariable = "KILN_OUTER_LAUNCHER";
constexpr std::string_view kCaching = "caching";
constexpr std::string_view kHoldsSlot = "admitted";

void write_to(std::FILE* stream, const std::string& text) {
  std::fwrite(text.data(), 1, text.size(), stream);
  std::fflush(stream);
}

void tell(const std::string& message) {
  write_to(stderr, "kiln: " + message + "\n");
}

bool is_launcher(std::string_view word, std::string_view next) {
  return ends_with(word, "ccache") || (name_of(word) == "kiln" && next == "cc");
}

/// Whether `program` is a script that runs a launcher.
bool calls_a_launcher(const std::string& program) {
  if (!starts_with(magic_of(program), "#!")) return false;
  const std::string script = try_read_file(program).value_or("");
  for (const std::string_view line : split(script, "\n")) {
    if (starts_with(trim(line), "#")) continue;
    const std::vector<std::string_view> words = split(line, " \t\r\"'=;,()[]{}");
    for (std::size_t i = 0; i < words.size(); ++i) {
      if (is_launcher(words[i], i + 1 < words.size() ? words[i + 1] : "")) return true;
    }
  }
  return false;
}

void check_variables(const Environment& environment) {
  for (const char* name : {"DEPENDENCIES_OUTPUT", "SUNPRO_DEPENDENCIES", "GCC_COMPARE_DEBUG",
                           "CCC_OVERRIDE_OPTIONS", "CC_PRINT_OPTIONS", "CC_PRINT_HEADERS",
                           "CC_PRINT_PROC_STAT", "CC_LOG_DIAGNOSTICS", "LLD_REPRODUCE"}) {
    if (environment.variables.count(name) != 0) throw NotUnderstood{std::string(name) + " is set"};
  }
}

void refuse_to_overwrite_input(const Args& words) {
  if (const std::optional<std::string> input = find_overwritten_input(words))
    throw Error(ErrorKind::source,
                "the input file '" + *input + "' is the same as an output file; name another output");
}

/// All that a compiler's choice of colours and line lengths can follow. Empty if errors go to no terminal.
std::string terminal_kind(const Environment& environment) {
  if (::isatty(STDERR_FILENO) == 0) return "";
  std::string kind = "terminal";
  for (const char* name : {"TERM", "COLORTERM", "NO_COLOR", "COLUMNS", "TERM_URLS"})
    kind += " " + environment[name];
  return kind;
}

int report_failure(const JobError& error) {
  write_to(stdout, error.process().out);
  write_to(stderr, error.process().err);
  if (error.kind() == ErrorKind::backend || error.kind() == ErrorKind::killed) {
    for (const std::string& note : error.advice()) tell("note: " + note);
  }
  return error.process().exit_status;
}

/// Clang does this after a failure, and a build may judge a compile by whether its object exists. A file that
/// is no object may be one that the compile was to read.
void remove_old_object(const Step& step) {
  for (const Artifact& output : step.outputs) {
    const std::string file = output.absolute_path();
    if (!output.is_text && (gnu::is_linker_file(file) || magic_of(file) == "\177ELF"))
      std::remove(file.c_str());
  }
}

/// What was read from a stream is gone, so such a call cannot be repeated.
bool uses_a_stream(const std::vector<std::string>& argv) {
  return std::any_of(argv.begin(), argv.end(), [](const std::string& word) {
    return word == "-" || word == "-o-" || contains(word, "/dev/std") || contains(word, "/fd/");
  });
}

std::unique_ptr<JobLimiter> limiter_for(const Options& options) {
  // The launcher outside holds a slot for this call; waiting for another could be for ever.
  if (options.environment[kOuterVariable] == kHoldsSlot) return std::make_unique<Slots>(1, 0, "");
  return std::make_unique<MachineSlots>(MachineSlots::file_for(options.environment), jobs_of(options),
                                        memory_budget_of(options));
}

class Launch {
 public:
  Launch(std::string program, const std::vector<std::string>& argv, Environment environment,
         const Cancellation& cancellation)
      : program_(std::move(program)),
        argv_(argv),
        words_(argv.begin() + 1, argv.end()),
        cancellation_(cancellation),
        options_(with_private_remote_cache({std::move(environment)})),
        limiter_(limiter_for(options_)),
        caches_(open_caches(
            options_, [this]() -> Plugins& { return plugins_.emplace(options_.environment); },
            [](const std::string& message) { tell("warning: " + message); })) {}

  int run() {
    refuse_to_overwrite_input(words_);
    try {
      check_variables(environment());
      const Args expanded = expand_response_files(words_);
      refuse_to_overwrite_input(expanded);
      if (const auto status = run_as_compile(can_replace_response_files(expanded) ? expanded : words_))
        return *status;
      return run_verbatim(expanded);
    } catch (const NotUnderstood& refusal) {
      return pass_through(refusal.reason);
    }
  }

 private:
  using Outcome = LoggedCall::Outcome;

  Environment& environment() { return options_.environment; }

  void name_call(std::string kind, const std::string& file) {
    call_.kind = std::move(kind);
    call_.subject = normal_path(absolute_path(file));
  }

  /// `dialect` outlives `scope`.
  void set_up(Scope& scope, const Dialect& dialect) {
    scope.time_limit = std::chrono::hours(24 * 365);  // The build decides when to give up.
    scope.retry_policy = [&] { return known_cures(dialect, scope.roots, environment()); };
    scope.terminal = terminal_kind(environment());
  }

  /// Nothing if the call is more than a compile whose every word is known.
  std::optional<int> run_as_compile(const Args& words) {
    CompileLine line;
    Dialect dialect;
    Scope scope;
    Step step;
    try {
      line = parse_compile_line(words);
      dialect = dialect_of(line.foreign, line.args, environment());
      if (!dialect.doubt.empty()) throw NotUnderstood{dialect.doubt};
      scope = {line.source, dialect.soc};
      step.prepare(scope, Stage::compile, place(program_, line, dialect, environment(), scope));
    } catch (const NotUnderstood& refusal) {
      why_verbatim_ = refusal.reason;
      return std::nullopt;
    }
    set_up(scope, dialect);
    name_call("compile", line.object);
    return run_step(step, [&] {
      remove_abandoned_temporaries(entries_in(std::string(parent_of(step.outputs.at(0).absolute_path()))));
    });
  }

  int run_verbatim(const Args& expanded) {
    const VerbatimLine line = parse_verbatim_line(expanded, is_compiler_name(name_of(program_)));
    const std::string& file = line.output.empty() ? line.inputs[0] : line.output;
    name_call(line.links ? "link" : line.only_preprocesses ? "preprocess" : "compile", file);
    if (!caches_.store) throw NotUnderstood{"there is no cache"};
    if (!watches_tools(environment())) throw NotUnderstood{why_verbatim_ + ", and KILN_WATCH is off"};

    const Dialect dialect = dialect_of(line.foreign, expanded, environment());
    Scope scope{file, dialect.soc};
    set_up(scope, dialect);
    std::optional<TemporaryFolder> work;
    try {
      scope.roots.bind(Root::work, work.emplace(temporary_root(environment())).path());
    } catch (const Error& error) {
      throw NotUnderstood{error.what()};
    }
    scope.work_is_temporary = true;
    Step step;
    step.prepare(scope, line.links ? Stage::link : Stage::compile,
                 place_verbatim(program_, words_, line, dialect, environment(), scope));
    step.is_verbatim = true;
    step.is_shareable = false;  // Its result names the files to write, which a server must not choose.
    step.outputs.emplace_back(work_file(WrittenFiles::kName), step, false);
    explain(file + " is cached for this working folder only: " + why_verbatim_);
    return run_step(step, [] {});
  }

  int run_step(Step& step, const std::function<void()>& before_running) {
    environment().variables[kOuterVariable] = kCaching;
    LocalRunner local(environment());
    // Each output has a build log of its own, which knows what changed and how long it took.
    RunContext context(
        {environment(), *limiter_, local, local, caches_.store.get(), caches_.remote.get(),
         caches_.mode == CacheMode::force, watches_tools(environment()), reuses_by_tokens(environment())},
        cancellation_, call_.kind + " " + call_.subject);
    StepRunner runner(context);
    try {
      if (!runner.replay(step)) {
        before_running();
        runner.execute(step, StepRunner::IfBusy::wait);
      }
      if (step.is_verbatim) deliver_written_files(step, runner);
    } catch (const JobError& error) {
      if (error.process().succeeded()) throw NotUnderstood{"the compiler left no output"};
      if (!step.is_verbatim) remove_old_object(step);
      runner.finish();
      log(Outcome::failed, error.summary());
      return report_failure(error);
    } catch (const Error& error) {
      if (error.kind() == ErrorKind::cancelled || error.kind() == ErrorKind::configuration ||
          error.kind() == ErrorKind::source)
        throw;
      // Trouble of kiln's own must not fail a call that would work without it.
      if (!step.result || step.is_verbatim) throw NotUnderstood{error.what()};
    }
    runner.finish();
    report_success(step, context.build_log);
    return 0;
  }

  static void deliver_written_files(Step& step, StepRunner& runner) {
    std::optional<WrittenFiles> written =
        decode<WrittenFiles>(runner.artifacts().contents(step.outputs.at(0)));
    if (!written || !step.result) throw NotUnderstood{"the stored result is damaged"};
    if (step.result->cached) written->restore();
    step.result->out = std::move(written->out);
  }

  void report_success(const Step& step, const BuildLog& build_log) {
    const StepResult& result = step.result.value();
    const std::string& name = step.scope->binary;
    if (result.cached) {
      explain(name + " came from the cache");
      call_.time_saved = std::chrono::milliseconds(build_log.find(step.id).milliseconds);
      log(Outcome::hit, "");
    } else {
      const std::string reason = caches_.store ? build_log.latest_reason() : "there is no cache";
      explain(name + (step.stage == Stage::link ? " was linked: " : " was compiled: ") + reason);
      log(result.footprint ? Outcome::built : Outcome::passed_on, reason);
    }
    write_to(stdout, result.out);
    write_to(stderr, result.err);
    if (!result.notice.empty()) tell("warning: " + name + ": " + result.notice);
  }

  int pass_through(const std::string& reason) {
    explain("passing " + argv_[0] + " through: " + reason);
    if (caches_.store)
      update_statistics(*caches_.store, [](Statistics& statistics) { ++statistics.passed_through; });
    ::unsetenv("KILN_REMOTE_CACHE");  // It may hold a password.
    if (call_.kind.empty()) {
      const std::string file = main_file_of(words_);
      if (!file.empty()) name_call(generates_code(words_) ? "compile" : "call", file);
    }
    if (!generates_code(words_)) {
      log(Outcome::passed_on, reason);
      exec_program(program_, argv_);
    }
    environment().variables[kOuterVariable] = kHoldsSlot;
    ProcessResult process;
    run_in_slot(*limiter_, 0, cancellation_, [&] {
      process = run_in_foreground(program_, argv_, environment(), cancellation_);
      return Ending{process.peak_memory, process.exit_status == 128 + SIGKILL, !uses_a_stream(argv_)};
    });
    process.succeeded() ? log(Outcome::passed_on, reason)
                        : log(Outcome::failed, "exit status " + std::to_string(process.exit_status));
    return process.exit_status;
  }

  /// A question such as --version is about no file, and is no work of the build's.
  void log(Outcome outcome, std::string detail) {
    call_.outcome = outcome;
    call_.detail = std::move(detail);
    if (!call_.subject.empty()) log_call(environment(), call_);
  }

  void explain(const std::string& message) {
    const std::string level = lower(trim(environment()["KILN_LOG"]));
    if (level == "debug" || level == "trace") tell(message);
  }

  const std::string program_;
  const std::vector<std::string>& argv_;
  const Args words_;
  const Cancellation& cancellation_;
  Options options_;
  const std::unique_ptr<JobLimiter> limiter_;
  std::optional<Plugins> plugins_;
  const Caches caches_;
  LoggedCall call_;
  std::string why_verbatim_;
};

}  // namespace

int launch(std::vector<std::string> argv, Environment environment, const Cancellation& cancellation) {
  std::optional<std::string> program = environment.find_program(argv.at(0));
  if (!program) throw Error(ErrorKind::configuration, "cannot find the compiler '" + argv[0] + "'");
  // GCC finds its own files from the name by which it was started.
  if (is_link_to_a_launcher(*program)) program = argv[0] = compiler_behind(*program, environment);
  // The innermost launcher sees the real compiler, so that one caches. Where the outer one could not
  // know of it and is caching already, the outputs have temporary names, and the inner one steps aside.
  // So does one in a tool that kiln is watching.
  if (environment[kOuterVariable] == kCaching || !environment[KILN_WATCH_RECORD].empty() ||
      is_launcher(*program, argv.size() > 1 ? argv[1] : "") || calls_a_launcher(*program)) {
    exec_program(*program, argv);
  }
  return Launch(*program, argv, std::move(environment), cancellation).run();
}

}  // namespace kiln
