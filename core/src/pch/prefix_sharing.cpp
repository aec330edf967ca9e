#include "pch/prefix_sharing.h"

#include <algorithm>

#include "cache/footprint_builder.h"
#include "support/text.h"

namespace kiln {
namespace {

bool wants_prefix(const Step& step) {
  return step.job() != nullptr && step.job()->prefix != nullptr;
}

std::string shared_text(const SharedPrefix& prefix) {
  return "the prefix is shared: " + prefix.summary();
}

std::string refused_text(const NoPrefix& refusal) {
  return "no prefix is shared: " + refusal.reason;
}

/// Empty unless the user named a header that the prefix does not hold.
std::string unmet_request(const Prefix& request, const SharedPrefix& prefix) {
  const auto is_named = [&](const std::string& file) { return name_of(file) == name_of(request.header); };
  if (request.header.empty() || std::any_of(prefix.files_read().begin(), prefix.files_read().end(), is_named))
    return {};
  return "prefix_header is '" + request.header + "', but the prefix holds no such header";
}

bool same_outputs(const JobRun& a, const JobRun& b) {
  return std::equal(a.outputs.begin(), a.outputs.end(), b.outputs.begin(), b.outputs.end(),
                    [](const AtomicFile& x, const AtomicFile& y) {
                      return read_file(x.temporary()) == read_file(y.temporary());
                    });
}

}  // namespace

PrefixPlan PrefixSharing::plan_for(const Step& step) {
  const Prefix& request = *step.job()->prefix;
  if (request.header == Prefix::kNone) throw NoPrefix{"prefix_header is 'none'"};
  if (request.compiler_is_untried && request.header.empty())
    throw NoPrefix{"with this compiler it takes a 'prefix_header'"};
  if (request.compiler_is_untried) {
    if (const auto verdict = verdict_on(step); verdict && !verdict->fault.empty())
      throw NoPrefix{verdict->fault};
  }
  try {
    return {step, [&] { return probe_.family_of(step); }};
  } catch (const Uncacheable& silence) {
    throw NoPrefix{silence.reason};
  }
}

Digest PrefixSharing::verdict_name(const Step& step) {
  return Digest::of("precompiled headers" + keys_.describe_tool(*step.job(), *step.scope));
}

std::optional<PrefixSharing::Verdict> PrefixSharing::verdict_on(const Step& step) {
  const Digest name = verdict_name(step);
  const std::lock_guard lock(mutex_);
  if (const auto known = verdicts_.find(name.hex()); known != verdicts_.end()) return known->second;
  if (context_.store == nullptr || context_.rebuild) return std::nullopt;
  return context_.store->load<Verdict>(Store::Area::identities, name);
}

void PrefixSharing::record(const Step& step, const Verdict& verdict) {
  const Digest name = verdict_name(step);
  const std::lock_guard lock(mutex_);
  verdicts_[name.hex()] = verdict;
  if (context_.store != nullptr) context_.store->save(Store::Area::identities, name, verdict);
}

bool PrefixSharing::explain(const Step& step, const std::string& text) {
  const std::lock_guard lock(mutex_);
  if (!explained_.insert(step.scope->label() + text).second) return false;
  context_.build_log.explain(step.scope->label(), text);
  return true;
}

bool PrefixSharing::should_wait(const Step& step) {
  try {
    return wants_prefix(step) && groups_.should_wait(step, plan_for(step));
  } catch (const NoPrefix&) {
    return false;
  }
}

std::optional<JobRun> PrefixSharing::compile(const Step& step, std::uint64_t memory, const PrefixPlan& plan,
                                             const SharedPrefix& prefix) {
  const AtomicFile definitions(join_path(prefix.folder(), "variant.h"));
  definitions.write(plan.definitions_text());
  std::optional<JobRun> run = jobs_.try_once(
      step, plan.using_prefix(prefix.header(), prefix.file(), definitions.temporary()), memory);
  if (!run) return run;
  for (const AtomicFile& output : run->outputs) {
    const std::string bytes = read_file(output.temporary());
    if (contains(bytes, PrefixHeader::kWorkingFolder) || contains(bytes, prefix.folder()) ||
        names_the_prefix(bytes))
      return std::nullopt;
  }

  // From here on it stands for a run of the plain command, which would have read the prefix's headers.
  run->args = step.job()->args;
  run->started = std::min(run->started, prefix.started());
  run->result.err = plan.as_without_prefix(prefix.diagnostics() + run->result.err);
  if (run->files_read) {
    std::vector<std::string> files = prefix.files_read();
    for (const std::string& file : *run->files_read) {
      const bool is_generated = starts_with(file, prefix.folder()) || name_of(file) == PrefixHeader::kMark ||
                                name_of(file) == PrefixHeader::kName;
      if (!is_generated) files.push_back(without_working_folder(file));
    }
    run->files_read = std::move(files);
  }
  return run;
}

/// Clang may emit the variables and functions that a precompiled header defines in another order,
/// and with them their initializers. Most headers define none, as an empty source shows.
bool PrefixSharing::may_reorder_definitions(const Step& step, const PrefixPlan& plan,
                                            const SharedPrefix& prefix) const {
  const std::optional<Args> args = plan.listing_definitions(prefix.header(), prefix.file());
  if (!args) return false;
  const ProcessResult listing =
      context_.run(command_of(step.job()->program, *args, step.scope->roots), *step.scope);
  return !listing.succeeded() || contains(listing.out, "\n@") || contains(listing.out, "\ndefine ");
}

JobRun PrefixSharing::run_shared(const Step& step, std::uint64_t memory, const PrefixPlan& plan) {
  const Prefix& request = *step.job()->prefix;
  const SharedPrefix& prefix = groups_.obtain(step, plan, SharedPrefix::Goal::build);

  // Where there is doubt, one variant is built both ways while the others wait for the outcome.
  std::unique_lock trial(trial_mutex_, std::try_to_lock);
  // A known compiler seldom gives cause for doubt, so the others compile first.
  const bool is_early = !trial && !request.compiler_is_untried;
  std::optional<JobRun> shared = is_early ? compile(step, memory, plan, prefix) : std::nullopt;
  if (shared) shared->slot.reset();  // The trial may need it.
  if (!trial) trial.lock();
  groups_.obtain(step, plan, SharedPrefix::Goal::build);  // Throws if the outcome was bad.
  const std::optional<Verdict> verdict = request.compiler_is_untried ? verdict_on(step) : Verdict();
  if (verdict && !verdict->fault.empty()) throw NoPrefix{verdict->fault};
  const bool on_trial =
      !verdict || (cleared_.count(&prefix) == 0 && may_reorder_definitions(step, plan, prefix));
  if (on_trial && verdict && request.variants == 1) throw NoPrefix{kTooFewUsers};
  if (!on_trial) {
    cleared_.insert(&prefix);
    trial.unlock();
  }

  if (!is_early) shared = compile(step, memory, plan, prefix);
  if (shared && !on_trial && !context_.verify) {
    if (explain(step, shared_text(prefix))) shared->result.warning = unmet_request(request, prefix);
    return std::move(*shared);
  }
  if (shared) shared->slot.reset();
  // An error in the source is reported from the plain command, which the user can run again.
  JobRun plain = jobs_.run(step, memory);
  const bool same = shared && same_outputs(*shared, plain);
  if (shared && !same && !on_trial) {
    throw Error(ErrorKind::toolchain, "the object differs when it is built with the shared prefix " +
                                          prefix.summary() +
                                          "; set 'prefix_header: none', and please report this");
  }
  const NoPrefix refusal{shared ? "the compiler gives other code with a precompiled header"
                                : "a variant does not compile the same with it"};
  // A variant that needed a retry says nothing against the prefix.
  const bool failed = !same && plain.result.notice.empty();
  if (!verdict && shared && (same || failed)) record(step, {same ? "" : refusal.reason});
  if (same && on_trial) cleared_.insert(&prefix);
  if (failed) groups_.give_up(plan, refusal);
  const std::string outcome = same ? shared_text(prefix) : refused_text(refusal);
  if (explain(step, outcome) && !request.header.empty())
    plain.result.warning = same ? unmet_request(request, prefix) : outcome;
  return plain;
}

JobRun PrefixSharing::run(const Step& step, std::uint64_t memory) {
  if (!wants_prefix(step)) return jobs_.run(step, memory);
  const Prefix& request = *step.job()->prefix;
  NoPrefix refusal;
  try {
    return run_shared(step, memory, plan_for(step));
  } catch (const NoPrefix& thrown) {
    refusal = thrown;
  }
  JobRun run = jobs_.run(step, memory);
  if (refusal.reason.empty()) return run;
  if (refusal.blames_compiler && request.compiler_is_untried) record(step, {refusal.reason});
  const bool was_asked_for = !request.header.empty() && request.header != Prefix::kNone;
  const bool is_worth_saying = was_asked_for || (request.variants > 1 && !request.compiler_is_untried);
  if (is_worth_saying && explain(step, refused_text(refusal)) && was_asked_for)
    run.result.warning = refused_text(refusal);
  return run;
}

std::vector<std::string> PrefixSharing::forecast(const std::vector<const Step*>& steps) {
  std::vector<std::string> texts(steps.size());
  std::map<std::size_t, PrefixPlan> plans;
  for (std::size_t i = 0; i < steps.size(); ++i) {
    try {
      if (wants_prefix(*steps[i]))
        groups_.announce(*steps[i], plans.emplace(i, plan_for(*steps[i])).first->second);
    } catch (const NoPrefix& refusal) {
      texts[i] = refused_text(refusal);
    }
  }
  for (const auto& [i, plan] : plans) {
    try {
      texts[i] = shared_text(groups_.obtain(*steps[i], plan, SharedPrefix::Goal::prove));
      if (steps[i]->job()->prefix->compiler_is_untried && !verdict_on(*steps[i]))
        texts[i] += ", if the compiler passes its trial";
    } catch (const NoPrefix& refusal) {
      texts[i] = refused_text(refusal);
    }
  }
  return texts;
}

}  // namespace kiln
