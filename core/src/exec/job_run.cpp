#include "exec/job_run.h"

#include <unistd.h>

#include <algorithm>
#include <csignal>

#include "exec/failure_advice.h"
#include "exec/screen.h"
#include "exec/written_files.h"
#include "gnu/compiler_line.h"
#include "run/runner.h"
#include "support/text.h"
#include "watch/watch.h"

namespace kiln {
namespace {

/// The temporary name must not show in what users read, or in what is replayed from the cache.
void use_final_names(std::string& text, const std::vector<AtomicFile>& outputs) {
  for (const AtomicFile& output : outputs)
    replace_all(text, name_of(output.temporary()), name_of(output.path()));
}

/// A depfile that is not given a target takes the object's name, which was a temporary one.
void use_final_names_in_text_outputs(const Step& step, const std::vector<AtomicFile>& outputs) {
  for (std::size_t i = 0; i < outputs.size(); ++i) {
    if (!step.outputs.at(i).is_text) continue;
    std::string text = read_file(outputs[i].temporary());
    use_final_names(text, outputs);
    write_file(outputs[i].temporary(), text);
  }
}

const AtomicFile* find_empty(const std::vector<AtomicFile>& outputs) {
  for (const AtomicFile& output : outputs) {
    if (size_of_file(output.temporary()) == 0) return &output;
  }
  return nullptr;
}

/// A file in which a job can have something written for kiln alone.
AtomicFile scratch_file(const Step& step, std::string_view extension) {
  const std::string beside = step.scope->roots.absolute(step.outputs.at(0).path);
  make_folders(std::string(parent_of(beside)));
  return AtomicFile(beside + std::string(extension));
}

/// Discovery mostly only preprocesses, but a probe may compile.
bool runs_back_end(const Step& step) {
  const Args& args = step.job()->args;
  const auto has = [&](std::string_view flag) {
    return std::any_of(args.begin(), args.end(), [&](const Arg& arg) { return arg.text == flag; });
  };
  return step.stage == Stage::compile || (step.stage == Stage::discover && has("-c") && !has("-E"));
}

/// Nothing if no edit can help. What is meant for any failure of the back end stays off other steps.
std::optional<Attempt> next_attempt_of(const Step& step, const RetryPolicy& policy,
                                       const Diagnosis& diagnosis, const Attempt& failed) {
  if (runs_back_end(step)) return next_attempt(policy, diagnosis, failed, step.scope->roots);
  const bool names_a_cause =
      diagnosis.rule != nullptr && !diagnosis.rule->patterns.empty() && diagnosis.kind != ErrorKind::crash;
  if (step.stage == Stage::discover && !names_a_cause) return std::nullopt;
  return next_attempt(RetryPolicy{policy.mode}, diagnosis, failed, step.scope->roots);
}

/// The line named such a file as an output only, but the tool has read it, as with "-o config.h".
void check_no_output_was_read(const Step& step, const JobRun& run, FileTable& files) {
  const Roots& roots = step.scope->roots;
  for (const Artifact& output : step.outputs) {
    const FileState old =
        output.path.root == Root::work
            ? FileState()
            : files.look(output.absolute_path(), FileTable::Age::now, FileTable::Depth::status);
    for (const auto& [event, path, value, seeks_modules] : run.record.observations) {
      if (old.is_file() && event.kind == kWatchRead && event.inode == old.inode &&
          is_same_file(output.absolute_path(), roots.absolute(roots.parse(path))))
        throw Error(ErrorKind::source,
                    "the input file '" + path + "' is the same as an output file; name another output");
    }
  }
}

/// Whether the tool named a file after a temporary output, or wrote that name into one. A linker puts it into
/// the output itself if a version script names versions.
bool leaks_a_temporary_name(const JobRun& run) {
  if (run.outputs.empty()) return false;
  const std::string& output = run.outputs.front().temporary();
  const std::string_view stem = stem_of(output);
  const auto holds_it = [&](const std::string& file) {
    return contains(try_read_file(file).value_or(""), stem);
  };
  const auto names_version_script = [](const Arg& arg) {
    return arg.kind == Arg::Kind::literal && contains(arg.text, "-version-script");
  };
  return std::any_of(run.record.left_behind.begin(), run.record.left_behind.end(),
                     [&](const std::string& file) { return contains(file, stem) || holds_it(file); }) ||
         (std::any_of(run.args.begin(), run.args.end(), names_version_script) && holds_it(output));
}

WatchedJob watched_job(const Step& step, const JobRun& run, const Environment& environment) {
  const Roots& roots = step.scope->roots;
  WatchedJob job{roots.absolute(step.job()->program), roots[Root::project], temporary_root(environment)};
  for (const auto& input : step.inputs) job.inputs.push_back(roots.absolute(*input.first));
  for (const AtomicFile& output : run.outputs) job.outputs.push_back(output.temporary());
  return job;
}

/// What another kind of tool makes of a terminal is unknown.
bool is_shown_in_colour(const Job& job, const RunContext& context) {
  return context.screen != nullptr && context.screen->has_colours() &&
         (is_compile(job) || job.dependencies == Dependencies::linker);
}

/// Clang looks its terminal up. That bears only on the colours, which are no part of a result.
void forget_terminal_database(ToolRecord& record, const Environment& environment) {
  const std::string path =
      "/etc/terminfo:/lib/terminfo:/usr/lib/terminfo:/usr/share/terminfo:" + environment["HOME"] +
      "/.terminfo:" + environment["TERMINFO"] + ":" + environment["TERMINFO_DIRS"];
  const std::vector<std::string_view> folders = split(path, ":");
  const auto is_in_database = [&](const ToolRecord::Observation& seen) {
    return std::any_of(folders.begin(), folders.end(), [&](std::string_view folder) {
      return seen.path == folder ||
             (is_within(seen.path, folder) && name_of(seen.path) == environment["TERM"]);
    });
  };
  std::vector<ToolRecord::Observation>& all = record.observations;
  all.erase(std::remove_if(all.begin(), all.end(), is_in_database), all.end());
}

void take_result(ProcessResult process, StepResult& result) {
  result.out = std::move(process.out);
  result.err = std::move(process.err);
  result.time = process.time;
  result.peak_memory = process.peak_memory;
}

Diagnosis diagnose_process(const RetryPolicy& policy, const Step& step, const ProcessResult& process) {
  if (process.timed_out) {
    const auto seconds = std::chrono::ceil<std::chrono::seconds>(step.scope->time_limit).count();
    return {nullptr, ErrorKind::timeout, "ended at its time limit of " + std::to_string(seconds) + " s"};
  }
  // A wrapper script reports its child's signal as a shell does.
  const int signal = process.exit_status > 128 && process.exit_status < 160 ? process.exit_status - 128 : 0;
  std::string output = without_escape_codes(process.out + process.err);
  if (signal != 0) output += "\nterminated by signal " + std::to_string(signal) + "\n";
  Diagnosis diagnosis = diagnose(policy, step.stage, output);
  if (signal == SIGKILL) {
    diagnosis.kind = ErrorKind::killed;
  } else if (signal != 0 && diagnosis.rule == nullptr) {
    diagnosis.kind = ErrorKind::crash;
  } else if (process.exit_status == 126 || process.exit_status == 127) {
    // How a shell, and the dynamic loader, say that a program could not be started.
    diagnosis = {nullptr, ErrorKind::toolchain, "cannot run the tool: " + diagnosis.line,
                 Failure::Cause::cannot_start_tool};
  }
  if (diagnosis.line.empty())
    diagnosis.line = "exit status " + std::to_string(process.exit_status) + ", with no message";
  return diagnosis;
}

}  // namespace

ProcessResult JobRunner::run_once(const Step& step, JobRun& run) {
  const Job& job = *step.job();
  const Roots& roots = step.scope->roots;
  if (step.on_start && !step.has_started.exchange(true)) step.on_start();
  run.started = context_.store != nullptr ? file_time_after(context_.started) : 0;
  run.result.start = std::chrono::steady_clock::now();
  run.outputs.clear();
  Args args = run.args;
  // Such a job is never cached, so no other can come to rely on half of its output.
  run.shows_final_names |=
      job.dependencies != Dependencies::declared && find_option(args, gnu::kUsesOutputName);
  for (Arg& arg : args) {
    if (!arg.is_output()) continue;
    const std::string file = roots.absolute(arg.path);
    const AtomicFile& output =
        run.outputs.emplace_back(run.shows_final_names ? AtomicFile::in_place(file) : AtomicFile(file));
    if (arg.path.root == Root::work) make_folders(std::string(parent_of(output.path())));
    arg.path.name = join_path(parent_of(arg.path.name), name_of(output.temporary()));
  }

  if (step.is_verbatim) run.outputs.emplace_back(step.outputs.at(0).absolute_path());

  Command command = step.scope->command(command_of(job.program, args, roots));
  command.keeps_all_output = step.is_verbatim;
  const bool in_colour = is_shown_in_colour(job, context_);
  command.errors_to_terminal = in_colour || !step.scope->terminal.empty();
  if (in_colour) command.variables["COLUMNS"] = "";  // GCC would shorten the lines that it quotes.
  std::optional<ToolWatch> watch;
  // A compile with a shared prefix is checked by its record, even where nothing is cached.
  if ((context_.store != nullptr || job.prefix != nullptr) && context_.watch)
    watch.emplace(watched_job(step, run, context_.environment), command, context_.environment);
  ProcessResult process = context_.job_runner.run(std::move(command), context_.cancellation);
  if (process.lost) {
    // The new run gets new temporary names, since the lost one may still be writing.
    constexpr int kMostLosses = 3;
    if (++run.losses < kMostLosses) return run_once(step, run);
    throw Error(ErrorKind::io, "the runner lost it " + count_of(kMostLosses, "time") + ": " +
                                   std::string(trim(process.err)));
  }

  run.record = watch ? watch->finish() : ToolRecord{{}, "KILN_WATCH is off"};
  run.ran_elsewhere = process.ran_elsewhere;
  if (step.is_verbatim) {
    if (process.succeeded()) run.outputs[0].write(encode(WrittenFiles::take(run, process)), 0600);
    return process;
  }
  if (!run.shows_final_names && leaks_a_temporary_name(run)) {
    for (const std::string& file : run.record.left_behind) {
      if (is_temporary(name_of(file))) remove_tree(file);
    }
    run.shows_final_names = process.succeeded();
    if (run.shows_final_names) return run_once(step, run);
  }
  use_final_names(process.out, run.outputs);
  use_final_names(process.err, run.outputs);
  if (in_colour) {
    process.err = context_.screen->take_colours(process.err);
    forget_terminal_database(run.record, context_.environment);
  }
  return process;
}

std::optional<Diagnosis> JobRunner::attempt(const Step& step, std::uint64_t memory, JobRun& run,
                                            std::optional<RetryPolicy>& policy, ProcessResult& process) {
  std::optional<Diagnosis> diagnosis;
  run.slot.reset();
  run.slot = run_in_slot(context_.limiter, memory, context_.cancellation, [&] {
    process = run_once(step, run);
    diagnosis.reset();
    if (process.succeeded()) return Ending{process.peak_memory};
    if (!policy) policy = step.scope->retry_policy();
    diagnosis = diagnose_process(*policy, step, process);
    return Ending{process.peak_memory, diagnosis->kind == ErrorKind::killed,
                  policy->mode != RetryPolicy::Mode::never};
  });
  return diagnosis;
}

JobRun JobRunner::run(const Step& step, std::uint64_t memory) {
  const Job& job = *step.job();
  const Roots& roots = step.scope->roots;
  JobRun run{nullptr, job.args};
  Attempt tried{job.args};
  std::optional<RetryPolicy> policy;
  std::optional<std::pair<Diagnosis, ProcessResult>> first_failure;
  ProcessResult process;
  while (const std::optional<Diagnosis> diagnosis = attempt(step, memory, run, policy, process)) {
    const bool may_edit = diagnosis->kind != ErrorKind::killed && diagnosis->kind != ErrorKind::timeout;
    std::optional<Attempt> next = may_edit ? next_attempt_of(step, *policy, *diagnosis, tried) : std::nullopt;
    if (!first_failure || !may_edit) first_failure.emplace(*diagnosis, process);
    if (!next)
      fail(step, first_failure->first, first_failure->second, describe_change(job.args, run.args, roots));
    tried = std::move(*next);
    run.args = tried.args;
  }
  if (const AtomicFile* empty = find_empty(run.outputs)) {
    const RetryPolicy rules = step.scope->retry_policy();
    const Diagnosis said = diagnose(rules, step.stage, process.out + process.err);
    const std::string line =
        "exit status 0, but " + std::string(name_of(empty->path())) + " is missing or empty";
    fail(step,
         {said.rule, ErrorKind::toolchain, said.line.empty() ? line : line + ": " + said.line,
          Failure::Cause::no_output},
         process, "");
  }
  check_no_output_was_read(step, run, context_.files);
  if (job.dependencies == Dependencies::preprocessor) use_final_names_in_text_outputs(step, run.outputs);
  take_result(std::move(process), run.result);
  if (!first_failure) return run;
  run.result.notice = "built only after a retry that " + describe_change(job.args, run.args, roots) +
                      ". The first attempt said: " + first_failure->first.line;
  run.retry_policy = policy->digest(roots);
  return run;
}

std::optional<JobRun> JobRunner::try_once(const Step& step, Args args, std::uint64_t memory) {
  JobRun run{nullptr, std::move(args)};
  std::optional<RetryPolicy> policy;
  ProcessResult process;
  const std::optional<Diagnosis> diagnosis = attempt(step, memory, run, policy, process);
  if (process.timed_out) fail(step, *diagnosis, process, "");
  if (diagnosis || find_empty(run.outputs) != nullptr) return std::nullopt;
  take_result(std::move(process), run.result);
  return run;
}

void JobRunner::fail(const Step& step, const Diagnosis& diagnosis, const ProcessResult& process,
                     const std::string& tried) const {
  const Job& job = *step.job();
  throw JobError(
      {diagnosis.kind, diagnosis.cause, diagnosis.line, advise(step, diagnosis, tried, *this, context_),
       process.out + process.err, command_of(job.program, job.args, step.scope->roots)},
      process);
}

std::optional<std::string> JobRunner::preprocess(const Step& step, const Args& args,
                                                 const Args& extra) const {
  const AtomicFile text = scratch_file(step, ".i");
  Args line = without_outputs(args);
  append(line, extra);
  append(line, {"-E", "-o", text.temporary()});
  if (!context_.ask(step.scope->command(command_of(step.job()->program, line, step.scope->roots)))
           .succeeded())
    return std::nullopt;
  return try_read_file(text.temporary());
}

}  // namespace kiln
