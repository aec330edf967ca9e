#include "exec/twins.h"

#include "support/elf.h"

namespace kiln {
namespace {

/// Without the layout of its tables, which may follow the names in them.
std::optional<std::string> contents_of(const JobRun& run) {
  return with_renamed_symbols(read_file(run.outputs.at(0).temporary()),
                              [](std::string_view name) { return std::string(name); });
}

}  // namespace

/// Each stage has its own, since a probe in discovery may hold no name to rename.
Digest Twins::name_of_trial(const Step& step) {
  return Digest::of("twins " + std::string(to_string(step.stage)) +
                    keys_.describe_tool(*step.job(), *step.scope));
}

bool Twins::find_twin(const Step& step, const TokenKey& key, Turn& turn) {
  const Store& store = *context_.store;
  const Roots& roots = step.scope->roots;
  const Digest common = Digest::of(key.for_twins->description);
  const TwinName& name = key.for_twins->name;
  bool was_compiled = false;
  for (const Entry& entry :
       store.load<Manifest>(Store::Area::manifests, common).value_or(Manifest()).entries) {
    if (validator_.first_unmet(step, common, entry, [] {})) continue;
    const std::optional<std::string> theirs = store.read_blob(entry.outputs.at(0).blob);
    const std::optional<std::string> twin = store.read_blob(entry.outputs.at(1).blob);
    std::optional<Footprint> rest = read_footprint(store, entry.footprint);
    if (!theirs || !twin || !rest) continue;
    was_compiled = true;
    const std::optional<std::string> object = name.adopt_object(*theirs, *twin);
    const std::optional<std::string> out = name.adopt_messages(entry.out, *twin);
    const std::optional<std::string> err = name.adopt_messages(entry.err, *twin);
    if (!object || !out || !err) continue;
    JobRun& run = turn.from_twin.emplace(run_from_tokens(key, std::move(*rest)));
    run.args = step.job()->args;
    run.outputs.emplace_back(step.outputs.at(0).absolute_path()).write(*object);
    run.result = {true, roots.concrete(*out), roots.concrete(*err), {}, std::chrono::steady_clock::now()};
    turn.twin = *twin;
    break;
  }
  return was_compiled;
}

std::optional<Twins::Turn> Twins::take_turn(const Step& step, const TokenKey& key, bool may_wait) {
  const Store& store = *context_.store;
  const Digest trial = name_of_trial(step);
  const auto verdict = [&] { return store.load<bool>(Store::Area::identities, trial); };
  Turn turn;
  if (!key.for_twins || (context_.rebuild && !context_.verify) || !verdict().value_or(true)) return turn;

  if (!find_twin(step, key, turn)) {
    const Digest common = Digest::of(key.for_twins->description);
    std::optional<KeyLock> lock = KeyLock::try_acquire(store, common);
    if (!lock && !may_wait) return std::nullopt;
    // If the first has left nothing to use, the others do not queue up behind each other.
    if (!lock) KeyLock::acquire(store, common, context_.cancellation);
    if (!find_twin(step, key, turn) && lock) turn.lock.emplace(std::move(*lock));
  }
  if (turn.from_twin && !verdict()) {
    std::optional<KeyLock> lock =
        may_wait ? KeyLock::acquire(store, trial, context_.cancellation) : KeyLock::try_acquire(store, trial);
    if (!lock) return std::nullopt;
    if (!verdict()) turn.lock.emplace(std::move(*lock));
  }
  const std::optional<bool> has_passed = verdict();
  turn.is_trusted = turn.from_twin && has_passed.value_or(false);
  if (!has_passed.value_or(true)) turn.from_twin.reset();
  return turn;
}

void Twins::compare(const Step& step, const Turn& turn, const JobRun& compiled) {
  const JobRun& renamed = *turn.from_twin;
  const bool is_equal = contents_of(renamed) == contents_of(compiled) &&
                        renamed.result.out == compiled.result.out &&
                        renamed.result.err == compiled.result.err && compiled.result.notice.empty();
  // Under --verify, a twin that is equal must not undo the verdict on one that was not.
  if (!is_equal || !turn.is_trusted)
    context_.store->save(Store::Area::identities, name_of_trial(step), is_equal);
  if (is_equal) return;
  if (turn.is_trusted) {
    throw Error(ErrorKind::toolchain, "the result differs from that of its twin in " + turn.twin +
                                          "; build again with '--cache force', and please report this");
  }
  context_.build_log.explain(
      step.label, "it differs from its twin in " + turn.twin + ", so this compiler will compile every twin");
}

void Twins::store(const Step& step, const TokenKey& key, Entry entry) {
  const std::string& name = step.scope->binary;
  if (!key.for_twins || !context_.store->write_blob(Digest::of(name), name)) return;
  entry.outputs.push_back({Digest::of(name)});
  context_.store->add(key.for_twins->description, std::move(entry), 0);
}

}  // namespace kiln
