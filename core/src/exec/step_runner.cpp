#include "exec/step_runner.h"

#include <unistd.h>

#include <algorithm>

#include "cache/key_lock.h"

namespace kiln {
namespace {

using Clock = std::chrono::steady_clock;
using Area = Store::Area;

Digest digest_of(const Artifact& artifact, const std::string& bytes) {
  return artifact.is_text ? Digest::of(artifact.maker->scope->roots.abstract(bytes)) : Digest::of(bytes);
}

std::string absolute(const Artifact& artifact) {
  return artifact.maker->scope->roots.absolute(artifact.path);
}

/// A prefix's files are tens of megabytes, and no one else writes to them, so they need not be copied.
bool is_linked(const Artifact& artifact) {
  return artifact.maker->scope->is_prefix() && !artifact.is_text;
}

/// Gives a finished run's files their names. Returns each one's form in the cache, unless it is linked.
std::vector<std::string> take_outputs(Step& step, JobRun& run) {
  std::vector<std::string> blobs(step.outputs.size());
  for (std::size_t i = 0; i < blobs.size(); ++i) {
    Artifact& output = step.outputs[i];
    const std::string& file = run.outputs[i].temporary();
    if (!is_linked(output)) blobs[i] = read_file(file);
    if (output.is_text) blobs[i] = step.scope->roots.abstract(blobs[i]);
    output.digest = is_linked(output) ? Digest::of_file(file) : Digest::of(blobs[i]);
    output.executable = ::access(file.c_str(), X_OK) == 0;
    run.outputs[i].commit();
    output.on_disk = true;
  }
  return blobs;
}

[[noreturn]] void throw_overwritten(const Artifact& artifact) {
  throw Error(
      ErrorKind::io,
      absolute(artifact) + " was changed by another program; is a different build using this output folder?");
}

}  // namespace

StepRunner::StepRunner(RunContext& context)
    : context_(context),
      keys_(context),
      jobs_(context),
      probe_(context, keys_),
      validator_(context, jobs_, probe_),
      prefixes_(context, keys_, jobs_, probe_, [this](Step& step, bool may_run) {
        return may_run ? execute(step, IfBusy::wait) : replay(step, true);
      }) {}

std::vector<Digest> StepRunner::input_digests(const Step& step, FileTable::Age age) {
  std::vector<Digest> digests;
  digests.reserve(step.inputs.size());
  for (const auto& [path, artifact] : step.inputs) {
    if (artifact == nullptr) {
      digests.push_back(context_.files.look(step.scope->roots.absolute(*path), age).digest);
      continue;
    }
    const std::lock_guard lock(artifact->maker->mutex);
    digests.push_back(artifact->digest);
  }
  return digests;
}

std::optional<std::string> StepRunner::stored_contents(const Artifact& artifact) {
  if (const auto* text = std::get_if<Step::Text>(&artifact.maker->work)) return text->contents;
  std::optional<std::string> bytes =
      context_.store != nullptr ? context_.store->read_blob(artifact.digest) : std::nullopt;
  if (!bytes && shared_.fetch(artifact)) bytes = context_.store->read_blob(artifact.digest);
  if (bytes && artifact.is_text) return artifact.maker->scope->roots.concrete(*bytes);
  return bytes;
}

std::string StepRunner::contents_locked(Artifact& artifact) {
  if (!artifact.on_disk) {
    if (std::optional<std::string> bytes = stored_contents(artifact)) return std::move(*bytes);
    if (artifact.maker->job() != nullptr) --hits_;
    execute_locked(*artifact.maker, IfBusy::wait);
  }
  std::optional<std::string> bytes = try_read_file(absolute(artifact));
  if (!bytes || digest_of(artifact, *bytes) != artifact.digest) bytes = stored_contents(artifact);
  if (!bytes) throw_overwritten(artifact);
  return std::move(*bytes);
}

std::string StepRunner::contents(Artifact& artifact) {
  const std::lock_guard lock(artifact.maker->mutex);
  return contents_locked(artifact);
}

void StepRunner::restore(Artifact& artifact, const std::string& bytes) const {
  // A foreign build goes by time stamps, so its files are always written.
  if (artifact.path.root != Root::work || try_read_file(absolute(artifact)) != bytes) {
    write_file(absolute(artifact), bytes, artifact.executable ? 0777 : 0666);
  }
  artifact.on_disk = true;
}

bool StepRunner::restore_stored(Artifact& artifact) {
  if (is_linked(artifact))
    return artifact.on_disk = context_.store->link_from_blob(artifact.digest, absolute(artifact));
  const std::optional<std::string> bytes = stored_contents(artifact);
  if (bytes) restore(artifact, *bytes);
  return bytes.has_value();
}

void StepRunner::restore_inputs(const Step& step) {
  shared_.fetch_inputs(step);
  for (const auto& [path, artifact] : step.inputs) {
    if (artifact == nullptr) continue;
    const std::lock_guard lock(artifact->maker->mutex);
    if (!artifact->on_disk) restore(*artifact, contents_locked(*artifact));
  }
}

std::optional<AtomicFile> StepRunner::stage_copy(Artifact& artifact, const std::string& destination) {
  const std::lock_guard lock(artifact.maker->mutex);
  if (context_.files.look(destination, FileTable::Age::now).digest == artifact.digest) return std::nullopt;
  const std::string bytes = contents_locked(artifact);
  if (artifact.is_text && try_read_file(destination) == bytes) return std::nullopt;
  AtomicFile copy(destination);
  copy.write(bytes, artifact.executable ? 0777 : 0666);
  return copy;
}

bool StepRunner::use_stored(Step& step, const Manifest& manifest, const Digest& key, bool restore_outputs) {
  const Roots& roots = step.scope->roots;
  for (const Entry& entry : manifest.entries) {
    if (entry.outputs.size() != step.outputs.size()) continue;
    if (validator_.first_unmet(step, entry, [&] { restore_inputs(step); })) continue;
    bool whole = true;
    for (std::size_t i = 0; whole && i < step.outputs.size(); ++i) {
      Artifact& output = step.outputs[i];
      output.digest = entry.outputs[i].blob;
      output.executable = entry.outputs[i].executable;
      if (restore_outputs || output.path.root != Root::work) whole = restore_stored(output);
    }
    if (!whole) continue;
    step.result = {true, roots.concrete(entry.out), roots.concrete(entry.err), roots.concrete(entry.notice),
                   Clock::now()};
    step.result->footprint = entry.footprint;
    context_.build_log.update({step.id, key, entry.footprint});
    if (step.job() != nullptr) ++hits_;
    return true;
  }
  return false;
}

bool StepRunner::use_shared(Step& step, const std::string& description, bool restore_outputs) {
  return shared_.offer(step, description, [&](const Entry& entry) {
    return use_stored(step, {"", {entry}}, Digest::of(description), restore_outputs);
  });
}

bool StepRunner::replay(Step& step, bool restore_outputs) {
  const std::lock_guard lock(step.mutex);
  if (std::holds_alternative<Step::Text>(step.work)) return true;
  if (context_.store == nullptr || context_.rebuild) return false;
  shared_.withdraw(step);
  const std::string description = keys_.describe(step, input_digests(step, FileTable::Age::this_run));
  const Digest key = Digest::of(description);
  const std::optional<Manifest> manifest = context_.store->load<Manifest>(Area::manifests, key);
  return (manifest && use_stored(step, *manifest, key, restore_outputs)) ||
         use_shared(step, description, restore_outputs);
}

bool StepRunner::execute(Step& step, IfBusy if_busy) {
  const std::lock_guard lock(step.mutex);
  return execute_locked(step, if_busy);
}

std::vector<std::string> StepRunner::forecast_prefixes(const std::vector<const Step*>& steps) {
  for (const Step* step : steps) {
    if (step->job() != nullptr && step->job()->prefix) restore_inputs(*step);
  }
  return prefixes_.forecast(steps);
}

bool StepRunner::execute_locked(Step& step, IfBusy if_busy) {
  if (if_busy == IfBusy::give_up && prefixes_.should_wait(step)) return false;
  restore_inputs(step);
  if (context_.store == nullptr) {
    run_and_store(step, "", {}, 0);
    return true;
  }
  Store& store = *context_.store;
  const std::vector<Digest> inputs = input_digests(step, FileTable::Age::now);
  const std::string description = keys_.describe(step, inputs);
  const Digest key = Digest::of(description);
  const std::optional<KeyLock> lock = if_busy == IfBusy::wait
                                          ? KeyLock::acquire(store, key, context_.cancellation)
                                          : KeyLock::try_acquire(store, key);
  if (!lock) return false;

  const std::optional<Manifest> manifest = store.load<Manifest>(Area::manifests, key);
  if (manifest && !context_.rebuild && use_stored(step, *manifest, key, true)) return true;
  if (use_shared(step, description, true)) return true;
  context_.build_log.explain(step.label, reason_to_run(step, description, manifest));
  const std::uint64_t memory = context_.build_log.find(step.id).peak_memory;
  run_and_store(step, description, inputs, memory == 0 && manifest ? manifest->peak_memory : memory);
  if (store.growth() > static_cast<std::int64_t>(store.settings().max_size / 10))
    add_counts_and_trim(store, {});
  return true;
}

std::string StepRunner::reason_to_run(const Step& step, const std::string& description,
                                      const std::optional<Manifest>& manifest) {
  if (context_.rebuild) return "the cache mode is 'force'";
  const BuildLog::Record last = context_.build_log.find(step.id);
  if (last.key && last.key != Digest::of(description)) {
    const std::optional<Manifest> old = context_.store->load<Manifest>(Area::manifests, last.key);
    if (old) return describe_difference(old->description, description);
  }
  if (!manifest || manifest->entries.empty())
    return last.key ? "its result is not in the cache" : "it was not built before";
  const auto used_last = std::find_if(manifest->entries.begin(), manifest->entries.end(),
                                      [&](const Entry& entry) { return entry.footprint == last.footprint; });
  const Entry& entry = used_last != manifest->entries.end() ? *used_last : manifest->entries.front();
  return validator_.first_unmet(step, entry, [] {}).value_or("the stored result is damaged");
}

void StepRunner::check_inputs_unchanged(const Step& step, const std::vector<Digest>& inputs,
                                        FileTime started) {
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    const auto& [path, artifact] = step.inputs[i];
    const std::string file = step.scope->roots.absolute(*path);
    if (artifact != nullptr) {
      if (digest_of(*artifact, try_read_file(file).value_or("")) != inputs[i]) throw_overwritten(*artifact);
      continue;
    }
    const FileState now = context_.files.look(file, FileTable::Age::now);
    if (now.digest != inputs[i] || now.changed >= started)
      throw Uncacheable{path->name + " changed while the tool ran"};
  }
}

JobRun StepRunner::run(const Step& step, std::uint64_t memory) {
  const Roots& roots = step.scope->roots;
  if (const Task* task = std::get_if<Task>(&step.work)) {
    JobRun run;
    run.started = file_time_after(context_.started);
    run.result.start = Clock::now();
    std::vector<std::string> texts;
    for (const Path& path : task->inputs) texts.push_back(read_file(roots.absolute(path)));
    run.outputs.emplace_back(roots.absolute(task->output)).write(task->run(texts));
    run.result.time = std::chrono::ceil<std::chrono::milliseconds>(Clock::now() - run.result.start);
    return run;
  }
  // Storing the result takes the tool's facts, and a link comes last, when a processor is free to get them.
  const bool asks_meanwhile = context_.store != nullptr && step.job()->dependencies == Dependencies::linker &&
                              context_.limiter.width() > 1;
  const std::future<void> asking = asks_meanwhile ? probe_.begin(step) : std::future<void>();
  return prefixes_.run(step, memory);
}

void StepRunner::run_and_store(Step& step, const std::string& description, const std::vector<Digest>& inputs,
                               std::uint64_t memory) {
  JobRun done = run(step, memory);
  const std::vector<std::string> blobs = take_outputs(step, done);
  step.result = done.result;
  if (context_.store == nullptr) return;

  const Roots& roots = step.scope->roots;
  Store& store = *context_.store;
  Entry entry;
  try {
    check_inputs_unchanged(step, inputs, done.started);
    if (step.job() != nullptr) validator_.record(step, done, blobs, entry);
    for (std::size_t i = 0; i < blobs.size(); ++i) {
      const Artifact& output = step.outputs[i];
      const bool stored = is_linked(output) ? store.link_as_blob(output.digest, absolute(output))
                                            : store.write_blob(output.digest, blobs[i]);
      if (!stored) throw Uncacheable{"the cache cannot be written"};
      entry.outputs.push_back({output.digest, output.executable});
    }
    entry.out = roots.abstract(done.result.out);
    entry.err = roots.abstract(done.result.err);
    entry.notice = roots.abstract(done.result.notice);
    store.add(description, entry, done.result.peak_memory);
    step.result->footprint = entry.footprint;
    if (step.job() != nullptr) ++misses_;
    shared_.share(step, description, entry);
  } catch (const Uncacheable& refusal) {
    context_.build_log.explain(step.label, "it cannot be cached: " + refusal.reason);
    ++uncacheable_;
  }
  const auto milliseconds = std::max<std::uint64_t>(1, static_cast<std::uint64_t>(done.result.time.count()));
  context_.build_log.update(
      {step.id, Digest::of(description), entry.footprint, milliseconds, done.result.peak_memory});
}

void StepRunner::finish() {
  if (context_.store == nullptr) return;
  context_.files.save();
  context_.build_log.save();
  add_counts_and_trim(*context_.store, {0, hits_.exchange(0), misses_.exchange(0), uncacheable_.exchange(0)});
}

}  // namespace kiln
