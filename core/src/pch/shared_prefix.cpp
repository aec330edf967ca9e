#include "pch/shared_prefix.h"

#include <algorithm>
#include <future>

#include "gnu/tokens.h"
#include "support/text.h"

namespace kiln {
namespace {

// GCC takes NAME.gch for NAME. No file has that name, so it cannot fall back on one unnoticed.
constexpr const char* kOutput = "shared.h.gch";
constexpr const char* kPreprocessed = "prefix.i";

std::string cause_of_failure(const PrefixPlan& plan, const PrefixTrace& trace, const std::string& error) {
  const std::string culprit = trace.last ? plan.name_of_include(*trace.last) : "the prefix";
  if (starts_with(trace.macro, "__"))
    return culprit + " depends on " + trace.macro + ", which describes the main file";
  if (!trace.macro.empty())
    return culprit + " depends on " + trace.macro + ", which differs between variants";
  if (contains(error, "poisoned")) return culprit + " has a #pragma that acts on macros, such as push_macro";
  return "the compiler cannot precompile " + culprit + ": " + error;
}

/// Clang names one by its header's path, which the prefix spells otherwise for a header beside the source.
bool may_name_a_lambda(std::string_view preprocessed, const PrefixHeader& header) {
  if (!contains(header.body(), kWorkingFolder) || !uses_pretty_function(preprocessed)) return false;
  const std::vector<std::string_view> lines = split(preprocessed, "\n");
  return std::any_of(lines.begin(), lines.end(), [](std::string_view line) {
    return !starts_with(line, "#define ") && uses_pretty_function(line);
  });
}

}  // namespace

SharedPrefix::SharedPrefix(const Step& user, PrefixPlan plan, Goal goal, StepRunner& runner)
    : goal_(goal), preparation_(user, runner), started_(file_time_after(std::chrono::system_clock::now())) {
  constexpr int kMostAttempts = 4;
  bool is_settled = false;
  for (int attempts = 0; attempts < kMostAttempts && !is_settled; ++attempts) is_settled = attempt(plan);
  if (!is_settled) refusal_ = {first_cause_};
  if (const auto fault = refusal_ ? std::nullopt : find_fault_in_headers(plan)) refusal_ = {*fault};
  header_ = plan.header();
  summary_ = plan.summary() + (first_cause_.empty() ? "" : " (no more, because " + first_cause_ + ")");
  file_ = join_path(folder(), kOutput);
  if (refusal_) return;
  const Roots& roots = user.scope->roots;
  for (const std::string& header : headers_) {
    const std::string file = roots.absolute(roots.parse(header));
    headers_by_size_.emplace(size_of_file(file), file);
  }
  if (!precompiled_footprint_) return;
  if (auto footprint = read_footprint(*runner.context().store, precompiled_footprint_))
    footprint_ = std::make_shared<const Footprint>(std::move(*footprint));
}

bool SharedPrefix::has_same_effect(const SharedPrefix& other) const {
  return header_.body() == other.header_.body() && scan_.effect == other.scan_.effect &&
         headers_ == other.headers_ && scan_.outcome.footprint == other.scan_.outcome.footprint;
}

bool SharedPrefix::holds_a_copy_of(const std::string& file, std::int64_t size) const {
  const auto [first, last] = headers_by_size_.equal_range(size);
  const auto is_it = [&](const auto& header) { return is_same_file(file, header.second); };
  if (first == last || std::any_of(first, last, is_it)) return false;
  const std::string text = try_read_file(file).value_or("");
  return contains(text, "once") &&
         std::any_of(first, last, [&](const auto& header) { return try_read_file(header.second) == text; });
}

SharedPrefix::Outcome SharedPrefix::make(Product product, const PrefixPlan& plan) const {
  const Job& user = *preparation_.scope().prepares_for->job();
  const bool only_preprocess = product == Product::preprocessed;
  const Path header = work_file(std::string(PrefixHeader::kName));
  const Path mark = work_file(std::string(PrefixHeader::kMark));
  Job job{only_preprocess ? "prefix proof" : "prefix",
          user.program,
          plan.precompile_flags(header, mark, only_preprocess),
          Dependencies::compiler,
          {mark},
          user.environment};
  append(job.args,
         {Arg::source(header), "-o", Arg::output(work_file(only_preprocess ? kPreprocessed : kOutput))});
  try {
    const std::optional<StepResult> result = preparation_.run(
        std::move(job), {{header, plan.header().text()}, {mark, std::string(PrefixHeader::kMarkLine) + "\n"}},
        goal_ == Goal::reuse ? Preparation::IfNotCached::do_without : Preparation::IfNotCached::run);
    if (!result) return {"", "", Refusal{kTooFewUsers}};
    return {result->err, {}, {}, result->footprint};
  } catch (const Error& error) {
    if (error.kind() == ErrorKind::cancelled) throw;
    const std::string cause = Failure::of(error).summary();
    if (is_accident(error)) return {"", cause, Refusal{"making it failed: " + cause}};
    return {error.output(), cause};
  }
}

SharedPrefix::Scan SharedPrefix::scan(const PrefixPlan& plan) const {
  Outcome outcome = make(Product::preprocessed, plan);
  if (outcome.error) return {std::move(outcome)};
  const std::string preprocessed = read_file(join_path(folder(), kPreprocessed));
  return {std::move(outcome), plan.header().effect(preprocessed),
          PrefixEffects(preprocessed, plan.header().includes.size(), plan.is_clang()),
          names_the_prefix(preprocessed), plan.is_clang() && may_name_a_lambda(preprocessed, plan.header())};
}

std::optional<std::string> SharedPrefix::find_fault_in_headers(const PrefixPlan& plan) const {
  if (scan_.names_itself) return plan.summary() + " uses the name of the main file";
  if (scan_.may_name_a_lambda)
    return plan.summary() + " uses __PRETTY_FUNCTION__, which may hold a header's path";
  const Roots& roots = preparation_.scope().roots;
  const auto absolute = [&](const std::string& file) { return roots.absolute(roots.parse(file)); };
  for (const std::string& file : headers_) {
    if (plan.is_clang() && may_annotate_a_macro(try_read_file(absolute(file)).value_or("")))
      return std::string(name_of(file)) + " may attach a warning to a macro";
    // By way of a cycle, it could have been read in another order than the source would read it.
    const auto is_it = [&](const std::string& entered) {
      return is_same_file(absolute(file), absolute(entered));
    };
    if (std::any_of(entered_.begin(), entered_.end(), is_it)) return first_cause_;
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
  headers_ = trace.files;
  std::sort(headers_.begin(), headers_.end());
  headers_.erase(std::unique(headers_.begin(), headers_.end()), headers_.end());
  if (precompiled) precompiled_footprint_ = precompiled->footprint;
  if (trace.unguarded)
    return !shorten(plan, *trace.unguarded, "",
                    plan.name_of_include(*trace.unguarded) + " has no include guard");
  if (!error && trace.macro.empty()) return check_effects(plan, trace);
  const std::string cause = cause_of_failure(plan, trace, error.value_or(""));
  const bool is_header_at_fault = !trace.macro.empty() || (precompiled && !precompiled->error);
  if (trace.last)
    return !shorten(plan, *trace.last, is_header_at_fault ? trace.included.at(*trace.last) : "", cause);
  refusal_ = {first_cause_.empty() ? cause : first_cause_, !trace.started && !is_header_at_fault};
  return true;
}

/// Its result is that of `attempt`.
bool SharedPrefix::check_effects(PrefixPlan& plan, const PrefixTrace& trace) {
  const PrefixEffects& effects = scan_.effects.value();
  if (!trace.complete || !effects.is_complete) {
    refusal_ = {"the compiler does not show which headers it reads and which macros they define", true};
  } else if (const auto index = effects.culprit; index && !effects.fault.empty()) {
    return !shorten(plan, *index, trace.included.at(*index),
                    plan.name_of_include(*index) + " " + effects.fault);
  } else if (!effects.fault.empty()) {
    refusal_ = {"a forced include " + effects.fault};
  }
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
