#include "exec/first_builds.h"

#include <algorithm>

#include "support/text.h"

namespace kiln {
namespace {

using namespace std::string_literals;

struct Note {
  std::vector<Digest> inputs;
  Entry entry;  ///< Empty if it is not to be carried over.

  template <typename Self, typename Io>
  static void fields(Self& self, Io& io) {
    io(self.inputs, self.entry);
  }
};

Digest name_of_code_in(const Digest& footprint) {
  return Digest::of("code without comments 1" + encode(footprint));
}

/// C before 1999 has no line comments, and another encoding may hide a quote or a backslash.
bool reads_comments_otherwise(const Arg& arg) {
  const auto patterns = {"*-ansi", "*std=c89", "*std=c90", "*std=iso9899:199*", "*input-charset*"};
  return std::any_of(patterns.begin(), patterns.end(),
                     [&](const char* flag) { return matches(flag, arg.text); });
}

}  // namespace

std::string FirstBuilds::describe_command(const Step& step) {
  return keys_.describe(step, std::vector<Digest>(step.inputs.size())) + "obuilt before\0"s;
}

bool FirstBuilds::has_run(const Step& step) {
  const std::string command = describe_command(step);
  bool is_known = context_.store->load<Note>(Store::Area::identities, Digest::of(command)).has_value();
  const auto see = [&](const Entry& /*entry*/) {
    is_known = true;
    return false;
  };
  if (!is_known) shared_.offer(step, command, see);
  return is_known;
}

Digest FirstBuilds::code_of(const Step& step, const Footprint::File& file) {
  return code_.get(file.digest, [&] {
    const std::string text = try_read_file(step.scope->roots.absolute(file.path)).value_or("");
    return Digest::of(text) == file.digest ? digest_without_comments(text).value_or(Digest()) : Digest();
  });
}

std::vector<Digest> FirstBuilds::code_in(const Step& step, const Footprint& footprint) {
  std::vector<Digest> code;
  for (const Footprint::File& file : footprint.files) {
    const bool is_own = file.path.root == Root::project || file.path.root == Root::checkout;
    const bool may_be_source =
        is_own && context_.disk(*step.scope).look(file.path, FileTable::Depth::status).kind == FileKind::file;
    code.push_back(may_be_source ? code_of(step, file) : Digest());
  }
  return code;
}

void FirstBuilds::note(const Step& step, const std::vector<Digest>& inputs, const JobRun& run,
                       const Entry& entry) {
  Store& store = *context_.store;
  const auto save_code = [&] {
    const std::optional<Footprint> footprint = read_footprint(store, entry.footprint);
    if (!footprint || !footprint->gap.empty()) return false;
    const std::vector<Digest> code = code_in(step, *footprint);
    std::set<std::string_view> names;
    for (std::size_t i = 0; i < code.size(); ++i) {
      if (code[i]) names.insert(name_of(footprint->files[i].path.name));
    }
    return has_one_reader(names, run) &&
           store.save(Store::Area::identities, name_of_code_in(entry.footprint), code);
  };
  const bool can_carry = !entry.retry_policy &&
                         std::none_of(run.args.begin(), run.args.end(), reads_comments_otherwise) &&
                         noted_footprints_.get(entry.footprint, save_code);
  const std::string command = describe_command(step);
  store.save(Store::Area::identities, Digest::of(command), Note{inputs, can_carry ? entry : Entry()});
  shared_.share(step, command, {});
}

std::optional<Entry> FirstBuilds::carry_over(const Step& step, const std::vector<Digest>& inputs,
                                             const TokenKey& key) {
  const Store& store = *context_.store;
  std::optional<Note> note = store.load<Note>(Store::Area::identities, Digest::of(describe_command(step)));
  if (!note || !note->entry.footprint) return std::nullopt;
  Entry& entry = note->entry;
  std::optional<Footprint> footprint = read_footprint(store, entry.footprint);
  const auto code =
      store.load<std::vector<Digest>>(Store::Area::identities, name_of_code_in(entry.footprint));
  if (!footprint || !code || may_hold_more_than_tokens(store, step, key, entry)) return std::nullopt;

  std::vector<Footprint::File>& files = footprint->files;
  const std::string messages = entry.out + entry.err + key.preprocessor.result.err;
  for (const auto& covered : key.covered) {
    const Footprint::File& now = covered.second;
    const auto old =
        std::find_if(files.begin(), files.end(), [&](const auto& file) { return file.path == now.path; });
    if (old == files.end()) return std::nullopt;
    if (old->digest == now.digest) continue;
    const Digest& old_code = code->at(static_cast<std::size_t>(old - files.begin()));
    // GCC takes two headers with the same text for one.
    const auto is_equal = [&](const Footprint::File& file) {
      return file.digest == now.digest &&
             !is_same_file(step.scope->roots.absolute(file.path), step.scope->roots.absolute(now.path));
    };
    if (!old_code || old_code != code_of(step, now) || contains(messages, name_of(now.path.name)) ||
        std::any_of(files.begin(), files.end(), is_equal))
      return std::nullopt;
    for (std::size_t i = 0; i < inputs.size(); ++i) {
      if (*step.inputs[i].first == now.path && note->inputs.at(i) == old->digest)
        note->inputs[i] = now.digest;
    }
    old->digest = now.digest;
  }
  if (note->inputs != inputs) return std::nullopt;
  entry.footprint = validator_.store_footprint(*footprint);
  return std::move(entry);
}

}  // namespace kiln
