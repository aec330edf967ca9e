#include "pch/prefix_sharing.h"

#include <algorithm>

#include "pch/compiler_checks.h"
#include "pch/prefix_groups.h"
#include "support/text.h"

namespace kiln {
namespace {

std::string shared_text(const SharedPrefix& prefix) {
  return "the prefix is shared: " + prefix.summary();
}

std::string refused_text(const Refusal& refusal) {
  return "no prefix is shared: " + refusal.reason;
}

/// Empty unless the user named a header that the prefix does not hold.
std::string unmet_request(const Prefix& request, const SharedPrefix& prefix) {
  const auto is_named = [&](const std::string& file) { return name_of(file) == name_of(request.header); };
  if (request.header.empty() || std::any_of(prefix.headers().begin(), prefix.headers().end(), is_named))
    return {};
  return "prefix_header is '" + request.header + "', but the prefix holds no such header";
}

bool same_outputs(const JobRun& a, const JobRun& b) {
  return std::equal(a.outputs.begin(), a.outputs.end(), b.outputs.begin(), b.outputs.end(),
                    [](const AtomicFile& x, const AtomicFile& y) {
                      return read_file(x.temporary()) == read_file(y.temporary());
                    });
}

/// GCC takes a header for a precompiled "#pragma once" one if their texts are equal. Without a prefix, their
/// times must be equal too.
bool may_have_skipped_a_header(const JobRun& run, const SharedPrefix& prefix, const Roots& roots) {
  const std::vector<ToolRecord::Observation>& all = run.record.observations;
  return std::any_of(all.begin(), all.end(), [&](const ToolRecord::Observation& seen) {
    return seen.event.kind == kWatchRead &&
           prefix.holds_a_copy_of(roots.absolute(roots.parse(seen.path)), seen.event.size);
  });
}

class PrefixSharing final : public CompileStrategy {
 public:
  PrefixSharing(StepRunner& runner, PrefixDemand& demand)
      : runner_(runner), context_(runner.context()), groups_(runner, demand), checks_(runner) {}

  bool should_wait(const Step& step) override;
  JobRun run(const Step& step, std::uint64_t memory) override;
  std::vector<std::string> forecast(const std::vector<const Step*>& steps) override;

 private:
  /// One compile on its way.
  struct Compile {
    const Step& step;
    std::uint64_t memory;
    PrefixPlan plan;
    bool was_tried = false;
    std::optional<JobRun> with_prefix;  ///< Once it was tried, nothing means that it failed.

    const Prefix& request() const { return *step.job()->prefix; }
  };

  PrefixPlan plan_for(const Step& step);
  void try_with(Compile& compile, const SharedPrefix& prefix);
  JobRun compile_plain(const Compile& compile, const Refusal& refusal);
  JobRun compile_trusted(Compile& compile, const SharedPrefix& prefix);
  JobRun compile_on_trial(Compile& compile, const SharedPrefix& prefix);
  JobRun compile_both_ways(Compile& compile, const SharedPrefix& prefix, PrefixState state);
  bool may_reorder_definitions(const Compile& compile, const SharedPrefix& prefix) const;
  bool has_unconfirmed_warnings(const Compile& compile);
  /// Notes that they are those of the plain command. False if it would take too many comparisons to go on.
  bool confirm_warnings(const Compile& compile);
  /// True the first time that `text` is said of the step's binary.
  bool explain(const Step& step, const std::string& text);

  StepRunner& runner_;
  RunContext& context_;
  PrefixGroups groups_;
  CompilerChecks checks_;
  std::mutex mutex_;
  std::set<std::string> explained_;
  std::map<std::string, std::set<std::string>> confirmed_warnings_;  ///< By binary.
  std::mutex trial_mutex_;                ///< Held by the compile that decides a trial.
  std::set<const SharedPrefix*> passed_;  ///< For the groups that borrow another's prefix.
};

PrefixPlan PrefixSharing::plan_for(const Step& step) {
  const Prefix& request = *step.job()->prefix;
  std::optional<Refusal> refusal;
  if (request.header == Prefix::kNone) {
    refusal = {"prefix_header is 'none'"};
  } else if (request.compiler_is_untried && request.header.empty()) {
    refusal = {"with this compiler it takes a 'prefix_header'"};
  } else if (const auto check = checks_.result_for(step); check && !check->fault.empty()) {
    refusal = {check->fault};
  }
  return {step, checks_, std::move(refusal)};
}

bool PrefixSharing::explain(const Step& step, const std::string& text) {
  const std::lock_guard lock(mutex_);
  if (!explained_.insert(step.scope->label() + text).second) return false;
  context_.build_log.explain(step.scope->label(), text);
  return true;
}

bool PrefixSharing::should_wait(const Step& step) {
  const PrefixPlan plan = plan_for(step);
  return !plan.refusal() && groups_.should_wait(step, plan);
}

void PrefixSharing::try_with(Compile& compile, const SharedPrefix& prefix) {
  if (std::exchange(compile.was_tried, true)) return;
  const Step& step = compile.step;
  const PrefixPlan& plan = compile.plan;
  const AtomicFile definitions(join_path(prefix.folder(), "variant.h"));
  definitions.write(plan.definitions_text());
  std::optional<JobRun> run = runner_.jobs().try_once(
      step, plan.using_prefix(prefix.header(), prefix.file(), definitions.temporary()), compile.memory);
  if (!run || (!plan.is_clang() && may_have_skipped_a_header(*run, prefix, step.scope->roots))) return;
  for (const AtomicFile& output : run->outputs) {
    const std::string bytes = read_file(output.temporary());
    if (contains(bytes, kWorkingFolder) || contains(bytes, prefix.folder()) || names_the_prefix(bytes))
      return;
  }

  // From here on it stands for a run of the plain command, which would have read the prefix's headers.
  run->args = step.job()->args;
  run->started = std::min(run->started, prefix.started());
  run->result.err = plan.as_without_prefix(prefix.diagnostics() + run->result.err);
  std::vector<ToolRecord::Observation>& seen = run->record.observations;
  const auto is_generated = [&](const ToolRecord::Observation& observation) {
    const std::string_view name = name_of(observation.path);
    return contains(observation.path, kTemporaryFolderStem) || name == PrefixHeader::kName ||
           name == PrefixHeader::kMark;
  };
  seen.erase(std::remove_if(seen.begin(), seen.end(), is_generated), seen.end());
  run->prepared = prefix.footprint();
  if (!run->prepared) run->obstacle = "the shared prefix that it used could not be cached";
  compile.with_prefix = std::move(run);
}

/// Clang may emit the variables and functions that a precompiled header defines in another order,
/// and with them their initializers. Most headers define none, as an empty source shows.
bool PrefixSharing::may_reorder_definitions(const Compile& compile, const SharedPrefix& prefix) const {
  const std::optional<Args> args = compile.plan.listing_definitions(prefix.header(), prefix.file());
  if (!args) return false;
  const Scope& scope = *compile.step.scope;
  const ProcessResult listing =
      context_.ask(scope.command(command_of(compile.step.job()->program, *args, scope.roots)));
  return !listing.succeeded() || contains(listing.out, "\n@") || contains(listing.out, "\ndefine ");
}

/// A compiler may warn more, or in other words, about what it reads from a precompiled header.
bool PrefixSharing::has_unconfirmed_warnings(const Compile& compile) {
  const std::string& warnings = compile.with_prefix->result.err;
  const std::lock_guard lock(mutex_);
  return !warnings.empty() && confirmed_warnings_[compile.step.scope->label()].count(
                                  compile.plan.as_for_any_variant(warnings)) == 0;
}

bool PrefixSharing::confirm_warnings(const Compile& compile) {
  constexpr std::size_t kMostTexts = 2;
  const std::string& warnings = compile.with_prefix->result.err;
  const std::lock_guard lock(mutex_);
  std::set<std::string>& texts = confirmed_warnings_[compile.step.scope->label()];
  if (!warnings.empty()) texts.insert(compile.plan.as_for_any_variant(warnings));
  return texts.size() <= kMostTexts;
}

JobRun PrefixSharing::compile_plain(const Compile& compile, const Refusal& refusal) {
  const Prefix& request = compile.request();
  JobRun run = runner_.jobs().run(compile.step, compile.memory);
  if (refusal.reason.empty()) return run;
  if (refusal.blames_compiler) checks_.record(compile.step, {refusal.reason});
  const bool was_asked_for = !request.header.empty() && request.header != Prefix::kNone;
  const bool is_worth_saying = was_asked_for || (request.variants > 1 && !request.compiler_is_untried);
  if (is_worth_saying && explain(compile.step, refused_text(refusal)) && was_asked_for)
    run.result.warning = refused_text(refusal);
  return run;
}

JobRun PrefixSharing::compile_trusted(Compile& compile, const SharedPrefix& prefix) {
  try_with(compile, prefix);
  // An error in the source is reported from the plain command, which the user can run again.
  if (!compile.with_prefix || context_.verify || has_unconfirmed_warnings(compile))
    return compile_both_ways(compile, prefix, PrefixState::trusted);
  if (explain(compile.step, shared_text(prefix)))
    compile.with_prefix->result.warning = unmet_request(compile.request(), prefix);
  return std::move(*compile.with_prefix);
}

JobRun PrefixSharing::compile_on_trial(Compile& compile, const SharedPrefix& prefix) {
  std::unique_lock trial(trial_mutex_, std::try_to_lock);
  if (!trial) {
    // A known compiler seldom fails its trial, so the others compile while they wait for the outcome.
    if (!compile.request().compiler_is_untried) try_with(compile, prefix);
    if (compile.with_prefix) compile.with_prefix->slot.reset();  // The trial may need it.
    trial.lock();
  }
  PrefixGroup group = groups_.current(compile.plan);
  const std::optional<CompilerChecks::Result> check = checks_.result_for(compile.step);
  if (check && !check->fault.empty()) group = groups_.conclude(compile.plan, Refusal{check->fault});
  if (group.state == PrefixState::on_trial) {
    const bool is_in_doubt = !check || compile.plan.asks_for_warnings() ||
                             (passed_.count(&prefix) == 0 && may_reorder_definitions(compile, prefix));
    if (is_in_doubt && (!check || compile.request().variants > 1))
      return compile_both_ways(compile, prefix, group.state);
    if (!is_in_doubt) passed_.insert(&prefix);
    group =
        is_in_doubt ? PrefixGroup{group.state, &prefix, {kTooFewUsers}} : groups_.conclude(compile.plan, {});
  }
  trial.unlock();
  return group.state == PrefixState::trusted ? compile_trusted(compile, prefix)
                                             : compile_plain(compile, group.refusal);
}

/// Gives the plain command's result. On trial, the caller holds the trial's mutex.
JobRun PrefixSharing::compile_both_ways(Compile& compile, const SharedPrefix& prefix, PrefixState state) {
  try_with(compile, prefix);
  std::optional<JobRun>& shared = compile.with_prefix;
  if (shared) shared->slot.reset();
  JobRun plain = runner_.jobs().run(compile.step, compile.memory);
  const bool has_same_code = shared && same_outputs(*shared, plain);
  const bool hides_warnings = shared && shared->result.err.empty() && !plain.result.err.empty();
  if (shared && state == PrefixState::trusted && (!has_same_code || hides_warnings)) {
    throw Error(ErrorKind::toolchain, std::string(has_same_code ? "what the compiler says" : "the object") +
                                          " differs when it is built with the shared prefix " +
                                          prefix.summary() +
                                          "; set 'prefix_header: none', and please report this");
  }
  std::optional<Refusal> refusal;
  if (!has_same_code) {
    refusal = {shared ? "the compiler gives other code with a precompiled header"
                      : "a variant does not compile the same with it"};
  } else if (shared->result.err != plain.result.err) {
    refusal = {"the compiler gives other warnings with a precompiled header"};
  } else if (!confirm_warnings(compile) && !context_.verify) {
    refusal = {"the variants give different warnings, and each would have to be checked by a plain compile"};
  }
  // A variant that needed a retry says nothing against the prefix.
  if (has_same_code || plain.result.notice.empty()) {
    if (shared && !checks_.result_for(compile.step))
      checks_.record(compile.step, {has_same_code ? "" : refusal->reason});
    if (!refusal && state == PrefixState::on_trial) passed_.insert(&prefix);
    groups_.conclude(compile.plan, refusal);
  }
  const std::string outcome = refusal ? refused_text(*refusal) : shared_text(prefix);
  if (explain(compile.step, outcome) && !compile.request().header.empty())
    plain.result.warning = refusal ? outcome : unmet_request(compile.request(), prefix);
  return plain;
}

JobRun PrefixSharing::run(const Step& step, std::uint64_t memory) {
  Compile compile{step, memory, plan_for(step)};
  if (compile.plan.refusal()) return compile_plain(compile, *compile.plan.refusal());
  const PrefixGroup group = groups_.prepare(step, compile.plan, SharedPrefix::Goal::build);
  switch (group.state) {
    case PrefixState::trusted:
      return compile_trusted(compile, *group.prefix);
    case PrefixState::on_trial:
      return compile_on_trial(compile, *group.prefix);
    default:
      return compile_plain(compile, group.refusal);
  }
}

std::vector<std::string> PrefixSharing::forecast(const std::vector<const Step*>& steps) {
  std::vector<PrefixPlan> plans;
  for (const Step* step : steps) {
    if (!plans.emplace_back(plan_for(*step)).refusal()) groups_.announce(*step, plans.back());
  }
  std::vector<std::string> texts;
  for (std::size_t i = 0; i < steps.size(); ++i) {
    const PrefixGroup group = plans[i].refusal()
                                  ? PrefixGroup{PrefixState::refused, nullptr, *plans[i].refusal()}
                                  : groups_.prepare(*steps[i], plans[i], SharedPrefix::Goal::prove);
    const char* proviso = checks_.result_for(*steps[i]) ? "" : ", if the compiler passes its trial";
    texts.push_back(group.state == PrefixState::on_trial ? shared_text(*group.prefix) + proviso
                                                         : refused_text(group.refusal));
  }
  return texts;
}

}  // namespace

std::unique_ptr<CompileStrategy> make_prefix_sharing(StepRunner& runner, PrefixDemand& demand) {
  return std::make_unique<PrefixSharing>(runner, demand);
}

}  // namespace kiln
