#include "pch/shared_prefix.h"

#include <future>

#include "gnu/compiler_line.h"
#include "gnu/depfile.h"
#include "pch/header_hazards.h"
#include "support/text.h"

namespace kiln {
namespace {

// GCC takes NAME.gch for NAME. No file has that name, so it cannot fall back on one unnoticed.
constexpr const char* kOutput = "shared.h.gch";
constexpr const char* kPreprocessed = "prefix.i";

/// Beside the build's own files, which other machines can reach if they run its jobs.
std::string scratch_parent(const Step& step) {
  const std::string& folder = step.scope->roots[Root::work];
  make_folders(folder);
  return folder;
}

}  // namespace

SharedPrefix::SharedPrefix(const Step& user, PrefixPlan plan, Goal goal, StepRunner& runner)
    : goal_(goal),
      runner_(runner),
      folder_(scratch_parent(user), kTemporaryFolderStem),
      scope_(*user.scope),
      started_(file_time_after(std::chrono::system_clock::now())) {
  scope_.roots.bind(Root::work, folder_.path());
  scope_.retry_policy = [] { return RetryPolicy{RetryPolicy::Mode::never}; };
  scope_.prepares_for = &user;
  scope_.work_is_temporary = true;
  constexpr int kMostAttempts = 4;
  bool is_settled = false;
  for (int attempts = 0; attempts < kMostAttempts && !is_settled; ++attempts) is_settled = attempt(plan);
  if (!is_settled) refusal_ = {first_cause_};
  if (!refusal_ && scan_.hazard) refusal_ = {*scan_.hazard};
  header_ = plan.header();
  summary_ = plan.summary() + (first_cause_.empty() ? "" : " (no more, because " + first_cause_ + ")");
  file_ = join_path(folder(), kOutput);
}

SharedPrefix::Outcome SharedPrefix::make(Product product, const PrefixPlan& plan) const {
  const Job& user = *scope_.prepares_for->job();
  const bool only_preprocess = product == Product::preprocessed;
  const std::string output = only_preprocess ? kPreprocessed : kOutput;
  const Path header = work_file(std::string(PrefixHeader::kName));
  const Path mark = work_file(std::string(PrefixHeader::kMark));
  Job job{only_preprocess ? "prefix proof" : "prefix",
          user.program,
          plan.precompile_flags(header, mark, only_preprocess),
          Dependencies::compiler,
          {mark},
          user.environment};
  append(job.args, {"-MD", "-MT", "prefix", "-MF", Arg::text_output(work_file(output + ".d")),
                    Arg::source(header), "-o", Arg::output(work_file(output))});
  Step step;
  step.prepare(scope_, Stage::compile, std::move(job));
  step.is_shareable = false;  // Tens of megabytes, which every variant would wait to see uploaded.
  Step header_text;
  Step mark_text;
  header_text.prepare_text(scope_, header, plan.header().text());
  mark_text.prepare_text(scope_, mark, "");
  for (auto& [path, artifact] : step.inputs)
    artifact = &(*path == header ? header_text : mark_text).outputs.at(0);
  try {
    const bool is_made = goal_ == Goal::reuse ? runner_.replay(step, StepRunner::Restore::all)
                                              : runner_.execute(step, StepRunner::IfBusy::wait);
    if (!is_made) return {"", "", Refusal{kTooFewUsers}};
  } catch (const Error& error) {
    const ErrorKind kind = error.kind();
    if (kind == ErrorKind::cancelled) throw;
    const std::string cause = Failure::of(error).summary();
    if (kind == ErrorKind::io || kind == ErrorKind::killed || kind == ErrorKind::timeout)
      return {"", cause, Refusal{"making it failed: " + cause}};
    return {error.output(), cause};
  }
  return {step.result->err};
}

SharedPrefix::Scan SharedPrefix::scan(const PrefixPlan& plan) const {
  Scan scan{make(Product::preprocessed, plan)};
  if (scan.outcome.error) return scan;
  const std::string output = join_path(folder(), kPreprocessed);
  for (const std::string& file : parse_depfile(read_file(output + ".d"))) {
    if (!starts_with(file, folder())) scan.files_read.push_back(without_working_folder(file));
  }
  const std::string preprocessed = read_file(output);
  scan.effect = plan.header().effect(preprocessed);
  scan.hazard = find_hazard(scan.files_read);
  if (!scan.hazard && names_the_prefix(preprocessed))
    scan.hazard = plan.summary() + " uses the name of the main file";
  if (!scan.hazard && leaves_a_pragma_in_force(preprocessed))
    scan.hazard = plan.summary() + " leaves a #pragma in force";
  return scan;
}

std::optional<std::string> SharedPrefix::find_hazard(const std::vector<std::string>& headers) const {
  const auto absolute = [&](const std::string& file) {
    return scope_.roots.absolute(scope_.roots.parse(file));
  };
  for (const std::string& file : headers) {
    const auto macro = find_main_file_macro(try_read_file(absolute(file)).value_or(""));
    if (macro) return std::string(name_of(file)) + " mentions " + *macro;
    // By way of a cycle, it could have been read in another order than the source would read it.
    for (const std::string& entered : entered_) {
      if (is_same_file(absolute(file), absolute(entered))) return first_cause_;
    }
  }
  return std::nullopt;
}

bool SharedPrefix::attempt(PrefixPlan& plan) {
  // The prefix's users are waiting, so a processor is free to preprocess it meanwhile.
  const std::launch policy =
      goal_ == Goal::build ? std::launch::async | std::launch::deferred : std::launch::deferred;
  std::future<Scan> scanning = std::async(policy, [&] { return scan(plan); });
  const std::optional<Outcome> precompiled =
      goal_ == Goal::prove ? std::nullopt : std::optional(make(Product::precompiled, plan));
  scan_ = scanning.get();
  const Outcome& preprocessed = scan_.outcome;
  refusal_ = precompiled && precompiled->accident ? precompiled->accident : preprocessed.accident;
  if (refusal_) return true;
  const Outcome& outcome =
      precompiled && (precompiled->error || !preprocessed.error) ? *precompiled : preprocessed;
  const std::optional<std::string>& error = outcome.error;
  const PrefixTrace trace(outcome.printed, plan.header().includes.size());
  diagnostics_ = trace.diagnostics;
  if (trace.unguarded)
    return !shorten(plan, *trace.unguarded, "",
                    plan.name_of_include(*trace.unguarded) + " has no include guard");
  if (!error && trace.macro.empty()) {
    if (!trace.complete) refusal_ = {"the compiler does not show which headers it reads", true};
    return true;
  }
  const std::string culprit = trace.last ? plan.name_of_include(*trace.last) : "the prefix";
  const std::string cause = trace.macro.empty()
                                ? "the compiler cannot precompile " + culprit + ": " + error.value_or("")
                                : culprit + " depends on " + trace.macro + ", which differs between variants";
  if (trace.last)
    return !shorten(plan, *trace.last, trace.macro.empty() ? "" : without_working_folder(trace.last_file),
                    cause);
  refusal_ = {first_cause_.empty() ? cause : first_cause_, !trace.started && trace.macro.empty()};
  return true;
}

/// False if that leaves nothing to share.
bool SharedPrefix::shorten(PrefixPlan& plan, std::size_t index, const std::string& file,
                           const std::string& cause) {
  if (first_cause_.empty()) first_cause_ = cause;
  if (plan.shorten(index, file)) entered_.push_back(file);
  if (plan.refusal()) refusal_ = {first_cause_};
  return !refusal_;
}

}  // namespace kiln
