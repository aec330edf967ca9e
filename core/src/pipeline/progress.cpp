#include "pipeline/progress.h"

#include "exec/failure_advice.h"
#include "exec/screen.h"
#include "support/text.h"

namespace kiln {
namespace {

/// Whether a line introduces the diagnostic after it, as "In file included from" and "In function" do.
bool is_lead_in(std::string_view line) {
  return starts_with(line, "In file included from") || starts_with(trim(line), "from ") ||
         contains(line, ": In ") || starts_with(line, "In ") || starts_with(trim(line), "inlined from") ||
         contains(line, ":   required ");
}

std::vector<Report::Flag> rejected_flags(const Step* step, const Failure& error) {
  std::vector<Report::Flag> flags;
  if (step == nullptr || step->job() == nullptr || error.kind() != ErrorKind::toolchain) return flags;

  for (const Arg& flag : flags_named_in(error.summary(), *step)) flags.push_back({flag.text, flag.origin});
  return flags;
}

}  // namespace

StepName name_of(const Scope& scope, const Step* step) {
  if (step == nullptr) return {scope.binary, scope.soc};
  return {scope.binary, scope.soc, std::string(to_string(step->stage)), std::string(step->variant())};
}

std::string label_of(const StepName& step) {
  std::string label = step.soc.empty() ? step.binary : step.binary + " (" + step.soc + ")";
  if (!step.stage.empty()) label += ": " + step.stage;
  return step.variant.empty() ? label : label + " " + step.variant;
}

void Progress::emit(const Event& event) {
  const std::lock_guard lock(mutex_);
  if (sink_) sink_(event);
}

void Progress::warn(const Scope& scope, const std::string& message) {
  const std::lock_guard lock(mutex_);
  if (sink_ && seen_.insert(Digest::of(message)).second)
    sink_({Event::Kind::warning, scope.label(), message});
}

/// The variants of a kernel repeat each other's warnings and errors, under lead-ins that differ.
std::string Progress::unseen_part(std::string_view output) {
  if (!seen_.insert(Digest::of(output)).second) return {};
  std::string unseen;
  std::string lead_in;
  bool showing = true;
  for (const std::string_view line : split(output, "\n")) {
    if (is_lead_in(line)) {
      lead_in.append(line).append("\n");
      continue;
    }
    if (contains(line, "warning:") || contains(line, "error:"))
      showing = seen_.insert(Digest::of(line)).second;
    if (showing && !matches("* warning* generated*", line)) unseen.append(lead_in).append(line).append("\n");
    lead_in.clear();
  }
  return unseen + lead_in;
}

void Progress::started(const Step& step) {
  const Job* job = step.job();
  if (!sink_ || job == nullptr) return;
  emit(
      {Event::Kind::started, step.label, shell_line(command_of(job->program, job->args, step.scope->roots))});
}

void Progress::finished(const Step& step, std::size_t done, std::size_t known) {
  if (!sink_) return;
  const StepResult& result = *step.result;
  const std::lock_guard lock(mutex_);
  const Event::Kind kind = result.cached ? Event::Kind::cached : Event::Kind::finished;
  if (screen_ == nullptr) {
    sink_({kind, step.label, "", done, known});
  } else if (step.job() != nullptr) {
    const Screen::Tally tally = screen_->finish(step);
    sink_({kind, step.label, "", tally.done, tally.known});
  }
  if (!result.warning.empty()) sink_({Event::Kind::warning, step.scope->label(), result.warning});
  if (result.out.empty() && result.err.empty()) return;
  std::string unseen = unseen_part(result.out + result.err);
  if (!unseen.empty()) sink_({Event::Kind::output, step.label, std::move(unseen)});
}

void Progress::failed(const Scope& scope, const Step* step, const Error& error) {
  const std::string reproduce = error.command().empty() ? ""
                                                        : "(cd " + shell_quote(scope.roots[Root::project]) +
                                                              " && " + shell_line(error.command()) + ")";
  const std::lock_guard lock(mutex_);
  const Failure failure = Failure::of(error);
  failures_.push_back({{name_of(scope, step), error, reproduce, rejected_flags(step, failure)}, failure});
  if (!sink_) return;
  // What follows a warning in any other output, such as a crash's trace, may be no part of it.
  const bool is_diagnostics = error.kind() == ErrorKind::source || error.kind() == ErrorKind::missing_header;
  std::string unseen = is_diagnostics                                    ? unseen_part(error.output())
                       : seen_.insert(Digest::of(error.output())).second ? error.output()
                                                                         : "";
  if (!unseen.empty())
    sink_({Event::Kind::output, step != nullptr ? step->label : scope.label(), std::move(unseen)});
}

}  // namespace kiln
