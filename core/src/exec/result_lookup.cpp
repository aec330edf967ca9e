#include "exec/result_lookup.h"

#include <algorithm>

namespace kiln {

std::optional<Manifest> ResultLookup::manifest_for(const std::string& description) const {
  return context_.store->load<Manifest>(Store::Area::manifests, Digest::of(description));
}

bool ResultLookup::use_entry(Step& step, const Entry& entry, const Digest& key, Restore restore) {
  if (entry.outputs.size() != step.outputs.size()) return false;
  if (validator_.first_unmet(step, key, entry, [&] { artifacts_.restore_inputs(step); })) return false;
  for (std::size_t i = 0; i < step.outputs.size(); ++i) {
    Artifact& output = step.outputs[i];
    output.set_digest(entry.outputs[i].blob);
    output.executable = entry.outputs[i].executable;
    const bool is_needed = restore == Restore::all || output.path.root != Root::work;
    if (is_needed && !artifacts_.restore_stored(output)) return false;
  }
  const Roots& roots = step.scope->roots;
  step.result = {true, roots.concrete(entry.out), roots.concrete(entry.err), roots.concrete(entry.notice),
                 std::chrono::steady_clock::now()};
  step.result->footprint = entry.footprint;
  context_.build_log.update({step.id, key, entry.footprint});
  return true;
}

bool ResultLookup::use(Step& step, const std::string& description, const std::optional<Manifest>& manifest,
                       Restore restore, Entry* used, const std::function<bool(const Entry&)>& suits) {
  if (context_.rebuild) return false;
  const Digest key = Digest::of(description);
  const auto accept = [&](const Entry& entry) {
    if ((suits && !suits(entry)) || !use_entry(step, entry, key, restore)) return false;
    if (used != nullptr) *used = entry;
    return true;
  };
  return (manifest && std::any_of(manifest->entries.begin(), manifest->entries.end(), accept)) ||
         shared_.offer(step, description, accept);
}

std::string ResultLookup::reason_to_run(const Step& step, const std::string& description,
                                        const std::optional<Manifest>& manifest) {
  if (context_.rebuild) return "the cache mode is 'force'";
  const BuildLog::Record last = context_.build_log.find(step.id);
  if (last.key && last.key != Digest::of(description)) {
    const std::optional<Manifest> old = context_.store->peek<Manifest>(Store::Area::manifests, last.key);
    if (old) return describe_difference(old->description, description);
  }
  if (!manifest || manifest->entries.empty())
    return last.key ? "its result is not in the cache" : "it was not built before";
  const auto used_last = std::find_if(manifest->entries.begin(), manifest->entries.end(),
                                      [&](const Entry& entry) { return entry.footprint == last.footprint; });
  const Entry& entry = used_last != manifest->entries.end() ? *used_last : manifest->entries.front();
  return validator_.first_unmet(step, Digest::of(description), entry, [] {})
      .value_or("the stored result is damaged");
}

}  // namespace kiln
