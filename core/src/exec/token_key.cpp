#include "exec/token_key.h"

#include <algorithm>
#include <set>
#include <unordered_map>

#include "gnu/compiler_line.h"
#include "gnu/tokens.h"
#include "support/text.h"

namespace kiln {
namespace {

std::string name_in_footprint(const Path& path) {
  return encode(path);
}

/// What decides the text of a depfile.
std::string paths_found(const Footprint& footprint) {
  std::string paths;
  for (const Footprint::File& file : footprint.files) paths += name_in_footprint(file.path);
  for (const Footprint::Probe& probe : footprint.probes) {
    if (probe.kind == FileKind::file) paths += name_in_footprint(probe.path);
  }
  return paths;
}

/// Of the pieces between the uses of `name`.
Digest digest_without(std::string_view text, const std::string& name) {
  std::vector<Digest> pieces;
  for (std::size_t start = 0, end = 0; end != npos; start = end + name.size()) {
    end = name.empty() ? npos : search(text, name, start);
    pieces.push_back(Digest::of(text.substr(start, end - start)));
  }
  return Digest::of(encode(pieces));
}

/// Equal tokens may come from other lines, as from another branch of an #if, and a warning would show that.
/// Nothing that was retried is stored under a token key, so there an entry's notice is free to hold this.
std::string places_for(const TokenKey& key, const Entry& entry) {
  const Digest places = key.places.named_in(entry.out + entry.err);
  return places ? places.hex() : "";
}

}  // namespace

bool has_one_reader(const std::set<std::string_view>& names, const JobRun& run) {
  std::set<std::uint32_t> readers;
  for (const ToolRecord::Observation& seen : run.record.observations) {
    if (seen.event.kind == kWatchRead && names.count(name_of(seen.path)) != 0)
      readers.insert(seen.event.process);
  }
  return readers.size() == 1;
}

bool may_hold_more_than_tokens(const Store& store, const Step& step, bool has_positions, const Entry& entry) {
  return std::any_of(entry.outputs.begin(), entry.outputs.end(), [&](const Entry::Output& output) {
    const std::optional<std::string> bytes = store.read_blob(output.blob);
    return !bytes || shows_unasked_positions(*bytes, step.job()->args, has_positions);
  });
}

JobRun run_from_tokens(const TokenKey& key, Footprint rest) {
  JobRun run;
  run.started = key.preprocessor.started;
  run.record = key.preprocessor.record;
  run.ran_elsewhere = key.preprocessor.ran_elsewhere;
  run.prepared = std::make_shared<const Footprint>(std::move(rest));
  return run;
}

bool TokenKeys::applies_to(const Step& step) const {
  const Job* job = step.job();
  if (!context_.reuse || !context_.watch || context_.store == nullptr || job == nullptr ||
      !is_compile(*job) || step.scope->is_preparation() || step.is_verbatim)
    return false;
  const auto count = [&](auto is_it) { return std::count_if(job->args.begin(), job->args.end(), is_it); };
  return count([](const Arg& arg) { return arg.kind == Arg::Kind::source; }) == 1 &&
         count([](const Arg& arg) { return arg.text == "-c"; }) > 0 &&
         !find_option(job->args, gnu::kMakesNoObject) && !find_untracked_flag(job->args, true) &&
         !step.outputs.empty();
}

const SourceLayout& TokenKeys::layout_of(const std::string& file, const Digest& digest) {
  return layouts_.get(digest, [&] {
    const std::string text = try_read_file(file).value_or("");
    if (Digest::of(text) != digest) throw Uncacheable{file + " changed while the tool ran"};
    return SourceLayout(text);
  });
}

std::string TokenKeys::describe_for_twins(const Step& step, std::vector<Digest> inputs,
                                          const std::vector<std::string>& entered) {
  Job job = *step.job();
  job.args = without_macros(without_outputs(job.args));
  Step common;
  common.prepare(*step.scope, step.stage, std::move(job));
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    const std::string file = step.scope->roots.spell(*step.inputs[i].first);
    if (step.inputs[i].second != nullptr && std::find(entered.begin(), entered.end(), file) != entered.end())
      inputs[i] = digest_without(read_file(file), step.scope->binary);
  }
  return keys_.describe(common, inputs);
}

std::optional<TokenKey> TokenKeys::describe(const Step& step, std::vector<Digest> inputs,
                                            JobRun preprocessor) {
  const Roots& roots = step.scope->roots;
  const std::string text = read_file(preprocessor.outputs.at(0).temporary());
  preprocessor.outputs.clear();
  TokenKey key{{}, {}, std::move(preprocessor)};
  const Footprint read = validator_.footprint_of(step, key.preprocessor);
  std::unordered_map<std::string, Digest> digests;
  for (const Footprint::File& file : read.files) digests.emplace(name_in_footprint(file.path), file.digest);
  const Disk disk = context_.disk(*step.scope);
  PathPlacer placer(step, disk);
  std::vector<std::string> entered;
  // System headers and generated files are seldom edited, so they count byte by byte.
  const auto cover = [&](const LineMarker& marker) {
    const SourceLayout* layout = nullptr;
    entered.push_back(marker.file);
    for (const Path& path : marker.is_system ? std::vector<Path>() : placer.place(marker.file)) {
      const auto digest = digests.find(name_in_footprint(path));
      if (digest == digests.end()) continue;
      const SourceLayout& found = layout_of(roots.absolute(path), digest->second);
      if (found.counts_byte_by_byte()) continue;
      layout = &found;
      key.covered.emplace(marker.file, Footprint::File{path, digest->second});
    }
    return layout;
  };
  std::optional<Tokens> tokens = describe_tokens(text, step.job()->args, roots, cover);
  if (!tokens || may_be_macros(step, tokens->words_in_pragmas)) return std::nullopt;
  key.places = std::move(tokens->places);
  tokens->description += roots.abstract(key.preprocessor.result.err);
  if (step.outputs.size() > 1) tokens->description += roots.abstract(join(entered, "\n")) + paths_found(read);
  key.has_positions = tokens->has_positions;

  for (std::size_t i = 0; i < inputs.size(); ++i) {
    const auto [first, last] = key.covered.equal_range(roots.spell(*step.inputs[i].first));
    if (first != last && first->second.digest == inputs[i]) inputs[i] = {};
  }
  key.description =
      keys_.describe(step, inputs) + "otokens 2 " + Digest::of(tokens->description).hex() + '\0';
  const std::string& name = step.scope->binary;
  if (step.scope->siblings.count == 1 || step.outputs.size() > 1 || tokens->has_positions) return key;
  if (std::optional<TwinName> found = TwinName::find(text, name)) {
    key.for_twins = {describe_for_twins(step, inputs, entered) + "otwins 2 " + key.places.all().hex() +
                         digest_without(tokens->description, name).hex() + '\0',
                     std::move(*found)};
  }
  return key;
}

std::optional<JobRun> TokenKeys::preprocess(const Step& step, const Args& more) {
  Path output = step.outputs.front().path;
  output.name += ".i";
  Args args = without_outputs(step.job()->args);
  append(args, more);
  append(args, {"-E", "-Wno-unused-command-line-argument", "-o", Arg::output(output)});
  constexpr std::uint64_t kMemory = 128 << 20;
  std::optional<JobRun> run = jobs_.try_once(step, std::move(args), kMemory);
  if (run) run->slot.reset();
  return run;
}

bool TokenKeys::may_be_macros(const Step& step, const std::set<std::string>& words) {
  if (words.empty()) return false;
  const std::optional<JobRun> run = preprocess(step, {"-dD"});
  if (!run) return true;
  const std::string text = read_file(run->outputs.at(0).temporary());
  return std::any_of(words.begin(), words.end(), [&](const std::string& word) {
    // The preprocessor lists every macro but those, like __LINE__, whose values it works out.
    const bool is_built_in = starts_with(word, "__") && ends_with(word, "__") && word != lower(word);
    return is_built_in || contains(text, "#define " + word + " ") || contains(text, "#define " + word + "(");
  });
}

std::optional<TokenKey> TokenKeys::key_for(const Step& step, std::vector<Digest> inputs) {
  std::optional<JobRun> run = preprocess(step, {});
  if (!run || !run->record.gap.empty() || run->record.read_calendar || run->shows_final_names)
    return std::nullopt;
  try {
    return describe(step, std::move(inputs), std::move(*run));
  } catch (const Uncacheable&) {
    return std::nullopt;  // The compile meets the same obstacle, and says so.
  }
}

std::optional<Entry> TokenKeys::use(Step& step, const TokenKey& key) {
  Entry entry;
  const auto has_its_places = [&](const Entry& stored) { return stored.notice == places_for(key, stored); };
  if (!lookup_.use(step, key.description, lookup_.manifest_for(key.description), ResultLookup::Restore::all,
                   &entry, has_its_places))
    return std::nullopt;
  entry.notice.clear();
  step.result->notice.clear();
  const std::optional<Footprint> rest = read_footprint(*context_.store, entry.footprint);
  if (!rest) return std::nullopt;
  Footprint whole = validator_.footprint_of(step, run_from_tokens(key, *rest));
  whole.program_folder = rest->program_folder;
  if (!rest->program_home.empty()) whole.program_home = rest->program_home;
  entry.footprint = validator_.store_footprint(whole);
  return entry;
}

std::optional<Entry> TokenKeys::store(const Step& step, const TokenKey& key, const JobRun& run, Entry entry) {
  std::optional<Footprint> footprint = read_footprint(*context_.store, entry.footprint);
  std::set<std::string_view> names;
  for (const auto& [name, file] : key.covered) names.insert(name_of(name));
  // A retry's flags may have given other tokens.
  if (!footprint || !footprint->gap.empty() || entry.retry_policy || !has_one_reader(names, run) ||
      may_hold_more_than_tokens(*context_.store, step, key.has_positions, entry))
    return std::nullopt;
  std::unordered_map<std::string, Digest> kept;
  for (const Footprint::File& file : footprint->files)
    kept.emplace(name_in_footprint(file.path), file.digest);
  std::set<std::string> dropped;
  for (const auto& [name, file] : key.covered) {
    const auto read = kept.find(name_in_footprint(file.path));
    if (read == kept.end() || read->second != file.digest) return std::nullopt;
    // A warning gives a file's line numbers and quotes its text.
    if (!contains(entry.err, name_of(name)) && !contains(entry.out, name_of(name)))
      dropped.insert(read->first);
  }
  std::vector<Footprint::File>& files = footprint->files;
  const auto is_dropped = [&](const Footprint::File& file) {
    return dropped.count(name_in_footprint(file.path)) != 0;
  };
  files.erase(std::remove_if(files.begin(), files.end(), is_dropped), files.end());
  footprint->twins.clear();
  footprint->aliases = context_.disk(*step.scope).aliases(*footprint);
  try {
    entry.footprint = validator_.store_footprint(*footprint);
  } catch (const Uncacheable&) {
    return std::nullopt;
  }
  Entry stored = entry;
  stored.notice = places_for(key, entry);
  context_.store->add(key.description, stored, step.result->peak_memory);
  shared_.share(step, key.description, stored);
  return entry;
}

}  // namespace kiln
