#include "exec/step_runner.h"

#include <algorithm>

#include "cache/key_lock.h"
#include "cache/statistics.h"
#include "support/text.h"

namespace kiln {

StepRunner::StepRunner(RunContext& context)
    : context_(context), artifacts_(context, shared_, [this](Step& step) {
        if (step.job() != nullptr) --hits_;
        execute_locked(step, IfBusy::wait);
      }) {
  if (context.make_strategy) strategy_ = context.make_strategy(*this);
}

bool StepRunner::counted_as_hit(const Step& step, bool is_hit) {
  if (is_hit && step.job() != nullptr) ++hits_;
  return is_hit;
}

bool StepRunner::replay(Step& step, Restore restore) {
  if (step.is_text()) return true;
  if (context_.store == nullptr || context_.rebuild) return false;
  const std::lock_guard lock(step.mutex);
  shared_.withdraw(step);
  const std::string description = keys_.describe(step);
  return counted_as_hit(step, lookup_.use(step, description, lookup_.manifest_for(description), restore));
}

bool StepRunner::execute(Step& step, IfBusy if_busy) {
  const std::lock_guard lock(step.mutex);
  return execute_locked(step, if_busy);
}

std::vector<std::string> StepRunner::forecast(const std::vector<const Step*>& steps) {
  std::vector<const Step*> compiles;
  std::copy_if(steps.begin(), steps.end(), std::back_inserter(compiles),
               [&](const Step* step) { return has_strategy(*step); });
  for (const Step* step : compiles) artifacts_.restore_inputs(*step);
  std::vector<std::string> known =
      compiles.empty() ? std::vector<std::string>() : strategy_->forecast(compiles);
  std::vector<std::string> texts(steps.size());
  for (std::size_t i = 0, next = 0; i < steps.size(); ++i) {
    if (has_strategy(*steps[i])) texts[i] = std::move(known[next++]);
  }
  return texts;
}

bool StepRunner::execute_locked(Step& step, IfBusy if_busy) {
  if (if_busy == IfBusy::give_up && token_keys_.applies_to(step) && survey_.should_wait(step)) return false;
  artifacts_.restore_inputs(step);
  if (context_.store == nullptr) return make(step, {}, 0, if_busy);
  Store& store = *context_.store;
  std::vector<Digest> inputs = keys_.input_digests(step, FileTable::Age::now);
  const std::string description = keys_.describe(step, inputs);
  const Digest key = Digest::of(description);
  const std::shared_ptr<void> need = context_.limiter.need(key.low);
  const std::optional<KeyLock> lock = if_busy == IfBusy::wait
                                          ? KeyLock::acquire(store, key, context_.cancellation)
                                          : KeyLock::try_acquire(store, key);
  if (!lock) return false;

  std::optional<Miss> miss = resume(step, description);
  const std::optional<Manifest> manifest = lookup_.manifest_for(description);
  if (counted_as_hit(step, lookup_.use(step, description, manifest, Restore::all))) return true;
  if (!miss) {
    miss = {description, std::move(inputs), lookup_.reason_to_run(step, description, manifest)};
    if (counted_as_hit(step, replay_by_tokens(step, *miss))) return true;
  }
  const std::uint64_t memory = context_.build_log.find(step.id).peak_memory;
  if (!make(step, std::move(*miss), memory == 0 && manifest ? manifest->peak_memory : memory, if_busy))
    return false;
  if (store.growth() > static_cast<std::int64_t>(store.settings().max_size / 10))
    add_counts_and_trim(store, {});
  return true;
}

std::optional<StepRunner::Miss> StepRunner::resume(const Step& step, const std::string& description) {
  const std::lock_guard lock(postponed_mutex_);
  auto kept = postponed_.extract(&step);
  if (!kept || kept.mapped().description != description) return std::nullopt;
  return std::move(kept.mapped());
}

bool StepRunner::give_up(const Step& step, Miss miss) {
  const std::lock_guard lock(postponed_mutex_);
  postponed_.emplace(&step, std::move(miss));
  return false;
}

bool StepRunner::replay_by_tokens(Step& step, Miss& miss) {
  if (!token_keys_.applies_to(step) || !(survey_.may_have_a_twin(step) || earlier_builds_.has_run(step)))
    return false;
  std::optional<Entry> entry;
  try {
    entry = replay_earlier_build(step, miss, nullptr);
    if (!entry) entry = replay_preprocessed(step, miss);
  } catch (const Uncacheable&) {
    miss.token_key.reset();
  }
  if (!entry) return false;
  context_.store->add(miss.description, *entry, 0);
  shared_.share(step, miss.description, *entry);
  step.result->footprint = entry->footprint;
  context_.build_log.update({step.id, Digest::of(miss.description), entry->footprint});
  const std::string change = ends_with(miss.reason, " changed") ? miss.reason : "its source changed";
  context_.build_log.explain(step.label, change + ", but not in meaning");
  return true;
}

std::optional<Entry> StepRunner::replay_preprocessed(Step& step, Miss& miss) {
  miss.token_key = token_keys_.key_for(step, miss.inputs);
  const std::optional<TokenKey>& key = miss.token_key;
  survey_.report(step, key && key->for_twins ? key->for_twins->description : "");
  if (!key) return std::nullopt;
  check_inputs_unchanged(step, miss.inputs, key->preprocessor.started);
  std::optional<Entry> entry = token_keys_.use(step, *key);
  if (!entry) {
    entry = replay_earlier_build(step, miss, &*key);
    if (!entry || !token_keys_.store(step, *key, key->preprocessor, *entry)) return entry;
  }
  earlier_builds_.note(step, miss.inputs, key->preprocessor, *entry, &*key);
  return entry;
}

std::optional<Entry> StepRunner::replay_earlier_build(Step& step, const Miss& miss, const TokenKey* key) {
  std::optional<Entry> entry = earlier_builds_.carry_over(step, miss.inputs, key);
  const bool holds = entry && lookup_.use(step, miss.description, Manifest{miss.description, {*entry}},
                                          Restore::all, &*entry);
  return holds ? entry : std::nullopt;
}

bool StepRunner::make(Step& step, Miss miss, std::uint64_t memory, IfBusy if_busy) {
  const bool may_wait = if_busy == IfBusy::wait;
  std::optional<Twins::Turn> turn =
      miss.token_key ? twins_.take_turn(step, *miss.token_key, may_wait) : Twins::Turn();
  const bool is_renamed = turn && turn->is_trusted && !context_.verify;
  if (!turn || (!is_renamed && !may_wait && has_strategy(step) && strategy_->should_wait(step)))
    return give_up(step, std::move(miss));

  if (context_.store != nullptr)
    context_.build_log.explain(step.label,
                               miss.reason + (is_renamed ? "; it is a twin of " + turn->twin : ""));
  JobRun done = is_renamed ? std::move(*turn->from_twin) : run(step, memory);
  if (!is_renamed && turn->from_twin) twins_.compare(step, *turn, done);
  std::optional<Entry> entry = take_and_store(step, miss, done);
  if (!entry || !token_keys_.applies_to(step)) return true;
  const std::optional<Entry> by_tokens =
      miss.token_key ? token_keys_.store(step, *miss.token_key, done, *entry) : std::nullopt;
  earlier_builds_.note(step, miss.inputs, done, *entry, by_tokens ? &*miss.token_key : nullptr);
  if (by_tokens && !is_renamed) twins_.store(step, *miss.token_key, *by_tokens);
  return true;
}

void StepRunner::check_inputs_unchanged(const Step& step, const std::vector<Digest>& inputs,
                                        FileTime started) {
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    const auto& [path, artifact] = step.inputs[i];
    if (artifact != nullptr) {
      Artifacts::check_not_overwritten(*artifact, inputs[i]);
      continue;
    }
    const FileState now = context_.files.look(step.scope->roots.absolute(*path), FileTable::Age::now);
    if (now.digest != inputs[i] || now.changed >= started)
      throw Uncacheable{path->name + " changed while the tool ran"};
  }
}

JobRun StepRunner::run(const Step& step, std::uint64_t memory) {
  const Roots& roots = step.scope->roots;
  if (const Task* task = std::get_if<Task>(&step.work)) {
    JobRun run;
    run.started = file_time_after(context_.started);
    run.result.start = std::chrono::steady_clock::now();
    std::vector<std::string> texts;
    for (const Path& path : task->inputs) texts.push_back(read_file(roots.absolute(path)));
    run.outputs.emplace_back(roots.absolute(task->output)).write(task->run(texts));
    run.result.time =
        std::chrono::ceil<std::chrono::milliseconds>(std::chrono::steady_clock::now() - run.result.start);
    return run;
  }
  return has_strategy(step) ? strategy_->run(step, memory) : jobs_.run(step, memory);
}

std::optional<Entry> StepRunner::take_and_store(Step& step, const Miss& miss, JobRun& done) {
  const std::vector<std::string> blobs = Artifacts::take_outputs(step, done);
  step.result = done.result;
  if (context_.store == nullptr) return std::nullopt;

  const Roots& roots = step.scope->roots;
  Store& store = *context_.store;
  Entry entry;
  bool is_stored = false;
  try {
    check_inputs_unchanged(step, miss.inputs, done.started);
    if (step.job() != nullptr) validator_.record(step, done, blobs, entry);
    for (std::size_t i = 0; i < blobs.size(); ++i) {
      const Artifact& output = step.outputs[i];
      if (!artifacts_.store(output, blobs[i])) throw Uncacheable::for_want_of_a_cache();
      entry.outputs.push_back({output.digest(), output.executable});
    }
    entry.out = roots.abstract(done.result.out);
    entry.err = roots.abstract(done.result.err);
    entry.notice = roots.abstract(done.result.notice);
    store.add(miss.description, entry, done.result.peak_memory);
    step.result->footprint = entry.footprint;
    if (step.job() != nullptr) ++(done.result.cached ? hits_ : misses_);
    shared_.share(step, miss.description, entry);
    is_stored = true;
  } catch (const Uncacheable& refusal) {
    context_.build_log.explain(step.label, "it cannot be cached: " + refusal.reason);
    if (refusal.lies_with_step) step.result->why_not_cached = refusal.reason;
    ++uncacheable_;
  }
  const auto milliseconds = std::max<std::uint64_t>(1, static_cast<std::uint64_t>(done.result.time.count()));
  context_.build_log.update(
      {step.id, Digest::of(miss.description), entry.footprint, milliseconds, done.result.peak_memory});
  return is_stored ? std::optional(std::move(entry)) : std::nullopt;
}

void StepRunner::finish() {
  if (context_.store == nullptr) return;
  context_.files.save();
  context_.build_log.save();
  add_counts_and_trim(*context_.store, {0, hits_.exchange(0), misses_.exchange(0), uncacheable_.exchange(0)});
}

}  // namespace kiln
