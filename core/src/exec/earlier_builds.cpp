#include "exec/earlier_builds.h"

#include <algorithm>

#include "support/text.h"

namespace kiln {
namespace {

using namespace std::string_literals;

/// What a run of the preprocessor showed.
struct Sources {
  std::vector<Path> files;  ///< Those whose comments cannot reach the result.
  bool has_positions = false;

  static Sources of(const TokenKey& key) {
    Sources sources{{}, key.has_positions};
    for (const auto& [name, file] : key.covered) sources.files.push_back(file.path);
    return sources;
  }

  template <typename Self, typename Io>
  static void fields(Self& self, Io& io) {
    io(self.files, self.has_positions);
  }
};

struct Note {
  std::vector<Digest> inputs;
  Entry entry;     ///< Empty if it is not to be carried over.
  Digest sources;  ///< Names them in the cache, since variants have the same. Nothing if they are unknown.

  template <typename Self, typename Io>
  static void fields(Self& self, Io& io) {
    io(self.inputs, self.entry, self.sources);
  }
};

Digest name_of_code_in(const Digest& footprint) {
  return Digest::of("code without comments 2" + encode(footprint));
}

/// C before 1999 has no line comments, and another encoding may hide a quote or a backslash.
bool reads_comments_otherwise(const Arg& arg) {
  const auto patterns = {"*-ansi", "*std=c89", "*std=c90", "*std=iso9899:199*", "*input-charset*"};
  return std::any_of(patterns.begin(), patterns.end(),
                     [&](const char* flag) { return matches(flag, arg.text); });
}

}  // namespace

std::string EarlierBuilds::describe_command(const Step& step) {
  return keys_.describe(step, std::vector<Digest>(step.inputs.size())) + "obuilt before\0"s;
}

bool EarlierBuilds::has_run(const Step& step) {
  const std::string command = describe_command(step);
  bool is_known = context_.store->load<Note>(Store::Area::identities, Digest::of(command)).has_value();
  const auto see = [&](const Entry& /*entry*/) {
    is_known = true;
    return false;
  };
  if (!is_known) shared_.offer(step, command, see);
  return is_known;
}

const CodeDigests& EarlierBuilds::code_of(const Step& step, const Footprint::File& file) {
  return code_.get(file.digest, [&] {
    const std::string text = try_read_file(step.scope->roots.absolute(file.path)).value_or("");
    return Digest::of(text) == file.digest ? CodeDigests::of(text) : CodeDigests();
  });
}

std::vector<CodeDigests> EarlierBuilds::code_in(const Step& step, const Footprint& footprint) {
  std::vector<CodeDigests> code;
  for (const Footprint::File& file : footprint.files) {
    const bool is_own = file.path.root == Root::project || file.path.root == Root::checkout;
    const bool may_be_source =
        is_own && context_.disk(*step.scope).look(file.path, FileTable::Depth::status).kind == FileKind::file;
    code.push_back(may_be_source ? code_of(step, file) : CodeDigests());
  }
  return code;
}

void EarlierBuilds::note(const Step& step, const std::vector<Digest>& inputs, const JobRun& run,
                         const Entry& entry, const TokenKey* key) {
  Store& store = *context_.store;
  const auto save_code = [&] {
    const std::optional<Footprint> footprint = read_footprint(store, entry.footprint);
    if (!footprint || !footprint->gap.empty()) return false;
    const std::vector<CodeDigests> code = code_in(step, *footprint);
    std::set<std::string_view> names;
    for (std::size_t i = 0; i < code.size(); ++i) {
      if (code[i].embeds_a_file) return false;
      if (code[i].code) names.insert(name_of(footprint->files[i].path.name));
    }
    return has_one_reader(names, run) &&
           store.save(Store::Area::identities, name_of_code_in(entry.footprint), code);
  };
  const bool can_carry = !entry.retry_policy &&
                         std::none_of(run.args.begin(), run.args.end(), reads_comments_otherwise) &&
                         noted_.get(entry.footprint, save_code);
  Note note{inputs, can_carry ? entry : Entry()};
  if (can_carry && key != nullptr) {
    const Sources sources = Sources::of(*key);
    note.sources = Digest::of("sources 1" + encode(sources));
    noted_.get(note.sources, [&] { return store.save(Store::Area::identities, note.sources, sources); });
  }
  const std::string command = describe_command(step);
  store.save(Store::Area::identities, Digest::of(command), note);
  shared_.share(step, command, {});
}

std::optional<Entry> EarlierBuilds::carry_over(const Step& step, const std::vector<Digest>& inputs,
                                               const TokenKey* key) {
  const Store& store = *context_.store;
  std::optional<Note> note = store.load<Note>(Store::Area::identities, Digest::of(describe_command(step)));
  if (!note || !note->entry.footprint) return std::nullopt;
  const std::optional<Sources> sources =
      key != nullptr ? Sources::of(*key) : store.load<Sources>(Store::Area::identities, note->sources);
  if (!sources) return std::nullopt;
  Entry& entry = note->entry;
  std::optional<Footprint> footprint = read_footprint(store, entry.footprint);
  const auto code =
      store.load<std::vector<CodeDigests>>(Store::Area::identities, name_of_code_in(entry.footprint));
  if (!footprint || !code) return std::nullopt;

  std::vector<Footprint::File>& files = footprint->files;
  const std::string messages = entry.out + entry.err + (key != nullptr ? key->preprocessor.result.err : "");
  const Disk disk = context_.disk(*step.scope);
  const Digest CodeDigests::*same = key != nullptr ? &CodeDigests::code : &CodeDigests::all_but_words;
  const auto has_changed = [&](const auto& read) {
    return disk.look(read.second.path).digest != read.second.digest;
  };
  if (key != nullptr && std::any_of(key->covered.begin(), key->covered.end(), has_changed))
    return std::nullopt;
  for (const Path& path : sources->files) {
    const auto old =
        std::find_if(files.begin(), files.end(), [&](const auto& file) { return file.path == path; });
    if (old == files.end()) return std::nullopt;
    const Footprint::File now{path, disk.look(path).digest};
    if (old->digest == now.digest) continue;
    const Digest& old_code = code->at(static_cast<std::size_t>(old - files.begin())).*same;
    // GCC takes two headers with the same text for one.
    const auto is_or_was_equal = [&](const Footprint::File& file) {
      return (file.digest == now.digest || file.digest == old->digest) &&
             !is_same_file(disk.roots.absolute(file.path), disk.roots.absolute(path));
    };
    if (!old_code || old_code != code_of(step, now).*same || contains(messages, name_of(path.name)) ||
        std::any_of(files.begin(), files.end(), is_or_was_equal))
      return std::nullopt;
    for (std::size_t i = 0; i < inputs.size(); ++i) {
      if (*step.inputs[i].first == path && note->inputs.at(i) == old->digest) note->inputs[i] = now.digest;
    }
    old->digest = now.digest;
  }
  if (note->inputs != inputs || may_hold_more_than_tokens(store, step, sources->has_positions, entry))
    return std::nullopt;
  entry.footprint = validator_.store_footprint(*footprint);
  return std::move(entry);
}

}  // namespace kiln
