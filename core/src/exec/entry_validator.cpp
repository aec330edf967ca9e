#include "exec/entry_validator.h"

#include <algorithm>
#include <cstring>

#include "gnu/compiler_line.h"
#include "gnu/line_marker.h"
#include "gnu/tokens.h"
#include "support/elf.h"
#include "support/text.h"

namespace kiln {
namespace {

constexpr std::string_view kClockMark = "kiln_clock_macro";
constexpr const char* kUsesClock = "its source uses __DATE__, __TIME__ or __TIMESTAMP__";

std::string program_folder_of(const Step& step) {
  return std::string(parent_of(step.scope->roots.absolute(step.job()->program)));
}

void check_is_repeatable(const Job& job, const JobRun& run, bool is_watched) {
  if (job.dependencies == Dependencies::unknown)
    throw Uncacheable{"the toolchain cannot say which files it reads"};
  if (!run.obstacle.empty()) throw Uncacheable{run.obstacle};
  if (job.dependencies == Dependencies::watched) {
    if (!is_watched) throw Uncacheable{"it cannot be watched, and nothing else shows which files it reads"};
  } else if (job.dependencies != Dependencies::declared) {
    if (const auto flag = find_untracked_flag(run.args, is_watched))
      throw Uncacheable{"kiln cannot track what " + *flag + " does"};
  }
  const ToolRecord& record = run.record;
  if (!record.left_behind.empty()) throw Uncacheable{"it also wrote " + *record.left_behind.begin()};
  if (!record.removed.empty()) throw Uncacheable{"it also removed " + *record.removed.begin()};
  if (const auto flag =
          job.dependencies == Dependencies::watched ? find_option(run.args, gnu::kVolatile) : std::nullopt)
    throw Uncacheable{"kiln cannot track what " + *flag + " does"};
  if (run.shows_final_names) throw Uncacheable{"it uses the name of its output"};
  if (record.read_calendar) throw Uncacheable{is_compile(job) ? kUsesClock : "it asked for the date"};
}

/// Whether a search of the outputs finds each path that the job's debug information holds.
bool debug_paths_show(const Step& step, const JobRun& run, const std::vector<std::string>& outputs) {
  for (std::size_t i = 0; i < outputs.size(); ++i) {
    if (!step.outputs[i].is_text && (!is_uncompressed_elf(outputs[i]) || contains(outputs[i], ".gnu.lto_")))
      return false;
  }
  return step.scope->maps_debug_paths && only_debug_information_hides_paths(run.args);
}

/// Tools that embed a file, such as objcopy and xxd, name its symbols after its path.
bool holds_as_identifier(std::string_view output, const std::string& path) {
  std::string name = lower(path);
  std::replace_if(name.begin(), name.end(), std::not_fn(is_identifier_char), '_');
  return contains(lower(output), name);
}

/// A pin with no root names the kind of terminal for which an entry's messages were written.
std::string terminal_of(const Entry& entry) {
  return !entry.pinned.empty() && entry.pinned.back().root == Root::none ? entry.pinned.back().name : "";
}

/// Whether preprocessed text could give code that holds the path of one of `folders`. Clang names a lambda
/// by its place.
bool may_hold_a_path(std::string_view text, const std::vector<std::string>& folders) {
  const std::vector<std::string_view> lines = split(text, "\n");
  return std::any_of(lines.begin(), lines.end(), [&](std::string_view line) {
    const auto holds = [&](std::string_view part) { return contains(line, part); };
    const auto builtins = {"__builtin_FILE", "__builtin_source_location"};
    return !starts_with(line, "# ") && !starts_with(line, "#define ") &&
           (std::any_of(folders.begin(), folders.end(), holds) ||
            std::any_of(builtins.begin(), builtins.end(), holds) || uses_pretty_function(line));
  });
}

/// Line markers follow a move, but a path in the code, as from __FILE__, does not.
std::string text_of_preprocessed(std::string_view text, const Roots& roots) {
  std::string abstracted = roots.abstract(text);
  const std::string& checkout = roots[roots[Root::checkout].empty() ? Root::project : Root::checkout];
  if (may_hold_a_path(text, {checkout}) && contains(text, checkout)) abstracted += checkout;
  return abstracted;
}

}  // namespace

/// The macros show a change of compiler, and the marks a use of the clock.
std::optional<std::string> EntryValidator::preprocess(const Step& step) const {
  const std::string mark(kClockMark);
  return runner_.preprocess(
      step, step.job()->args,
      {"-w", "-dD", "-D__DATE__=" + mark, "-D__TIME__=" + mark, "-D__TIMESTAMP__=" + mark});
}

/// For a compile that could not be watched. Returns the digest that each hit must find again.
Digest EntryValidator::check_by_preprocessor(const Step& step, FootprintBuilder& builder) const {
  const std::optional<std::string> text = preprocess(step);
  if (!text || !contains(*text, "# "))
    throw Uncacheable{"it cannot be watched, and its preprocessor gives no line markers"};
  for (const std::string_view line : split(*text, "\n")) {
    if (starts_with(line, "#define ")) continue;
    if (contains(line, kClockMark)) throw Uncacheable{kUsesClock};
    if (::strcasestr(std::string(line).c_str(), "incbin") != nullptr)
      throw Uncacheable{"it cannot be watched, and its source has the assembler read a file"};
  }
  // These show an edit between the compile and the preprocessor's run.
  for (const std::string& file : files_entered(*text)) builder.add_unseen_file(file);
  for (const Arg& arg : step.job()->args) {
    if (arg.kind == Arg::Kind::source) builder.add_unseen_file(step.scope->roots.spell(arg.path));
  }
  return Digest::of(text_of_preprocessed(*text, step.scope->roots));
}

void EntryValidator::note_gap(const Step& step, const std::string& gap) const {
  if (gap.empty() || step.scope->is_preparation()) return;
  const std::string subject = step.scope->label() + ": " + std::string(to_string(step.stage));
  if (step.job()->dependencies == Dependencies::watched)
    return context_.build_log.note(subject + " runs on every build, and is not watched, because " + gap);
  context_.build_log.note(
      subject + " is checked by " +
      (is_compile(*step.job()) ? "its preprocessor on each hit" : "its declared inputs alone") +
      ", and not watched, because " + gap);
}

void EntryValidator::record(const Step& step, const JobRun& run, const std::vector<std::string>& outputs,
                            Entry& entry) {
  const Job& job = *step.job();
  const Roots& roots = step.scope->roots;
  const std::string& gap = run.record.gap.empty() && run.prepared ? run.prepared->gap : run.record.gap;
  note_gap(step, gap);
  check_is_repeatable(job, run, gap.empty());
  FootprintBuilder builder(context_, step, run, mentions_);
  if (!gap.empty() && is_compile(job)) entry.preprocessed = check_by_preprocessor(step, builder);
  Footprint footprint = builder.finish();
  footprint.gap = gap;
  // Any tool may fold a path into its output, and only a known compiler can be asked whether it did.
  const bool is_unknown_tool = job.dependencies == Dependencies::watched;
  for (const Path& place : footprint.seen_places) {
    if (is_unknown_tool && step.stage == Stage::compile && place.name == roots[place.root])
      footprint.fixed_places.push_back({place.root, real_path(place.name)});
  }
  if (!is_compile(job) || entry.preprocessed) footprint.seen_places.clear();

  const bool all_text =
      std::all_of(step.outputs.begin(), step.outputs.end(), [](const Artifact& a) { return a.is_text; });
  const bool may_hide = may_hide_paths(run.args) ||
                        ((is_compile(job) || is_unknown_tool) &&
                         std::any_of(outputs.begin(), outputs.end(), has_debug_information_or_bitcode));
  const bool hides_paths =
      step.scope->is_preparation() || (!all_text && may_hide && !debug_paths_show(step, run, outputs));
  const auto shows = [&](const std::string& path) {
    return hides_paths || std::any_of(outputs.begin(), outputs.end(), [&](const std::string& output) {
             return contains(output, path) || (is_unknown_tool && holds_as_identifier(output, path));
           });
  };
  for (const Root root : Roots::kMovable) {
    if (!roots[root].empty() && !(root == Root::work && step.scope->work_is_temporary) &&
        (shows(roots[root]) || (step.scope->maps_debug_paths && shows(real_path(roots[root])))))
      entry.pinned.push_back({root, roots[root]});
  }
  if (!step.scope->terminal.empty() && !run.result.err.empty())
    entry.pinned.push_back({Root::none, step.scope->terminal});
  for (const Root root : {Root::project, Root::toolkit, Root::checkout}) {
    const std::string real = roots[root].empty() ? "" : real_path(roots[root]);
    if (real != roots[root] && shows(real)) footprint.fixed_places.push_back({root, real});
  }
  // Clang spells its own headers from the folder by which it was started.
  const std::string beside = program_folder_of(step) + "/../";
  const auto lies_beside = [&](const Footprint::File& file) {
    return starts_with(roots.absolute(file.path), beside);
  };
  if (std::any_of(footprint.files.begin(), footprint.files.end(), lies_beside) &&
      (shows(beside) || contains(run.result.err, beside)))
    footprint.program_folder = roots.abstract(program_folder_of(step));

  entry.footprint = store_footprint(footprint);
  entry.retry_policy = run.retry_policy;
}

Digest EntryValidator::store_footprint(const Footprint& footprint) const {
  const std::string bytes = encode(footprint);
  const Digest digest = Digest::of(bytes);
  if (!context_.store->write_blob(digest, bytes)) throw Uncacheable::for_want_of_a_cache();
  return digest;
}

EntryValidator::Check EntryValidator::check(const Step& step, const Entry& entry, FileTable::Age age) const {
  std::optional<Footprint> footprint = read_footprint(*context_.store, entry.footprint);
  if (!footprint) return {"the stored result is damaged"};
  const Disk disk(context_.files, step.scope->roots, context_.environment, age);
  Check found{first_change(*footprint, disk),
              {},
              std::move(footprint->program_folder),
              std::move(footprint->program_home),
              std::move(footprint->gap)};
  for (const Path& place : footprint->seen_places) {
    if (place.name != disk.roots[place.root] && place.name != disk.real_roots()[place.root])
      found.moved_places.push_back(place);
  }
  return found;
}

/// An optimiser can fold __FILE__ into instructions, where no search finds it. So another checkout asks the
/// preprocessor, once, and the first one pays nothing.
bool EntryValidator::code_is_free_of_places(const Step& step, const Digest& key, const Entry& entry,
                                            const std::vector<Path>& places,
                                            const std::function<void()>& need_inputs) const {
  const Digest name = Digest::of("free of places" + encode(key) + encode(entry.footprint) + encode(places));
  if (const std::optional<bool> known = context_.store->load<bool>(Store::Area::identities, name))
    return *known;
  need_inputs();
  const std::optional<std::string> text = runner_.preprocess(step, step.job()->args, {"-w"});
  if (!text) return false;
  const Roots& roots = step.scope->roots;
  std::vector<std::string> folders;
  for (const Path& place : places)
    folders.insert(folders.end(), {place.name, roots[place.root], real_path(roots[place.root])});
  const bool is_free = !may_hold_a_path(*text, folders);
  context_.store->save(Store::Area::identities, name, is_free);
  return is_free;
}

std::optional<std::string> EntryValidator::first_unmet(const Step& step, const Digest& key,
                                                       const Entry& entry,
                                                       const std::function<void()>& need_inputs) {
  const Roots& roots = step.scope->roots;
  for (const Path& pin : entry.pinned) {
    if (pin.root != Root::none && roots[pin.root] != pin.name)
      return "the stored result embeds the path " + pin.name;
  }
  if (!entry.err.empty() && terminal_of(entry) != step.scope->terminal)
    return "the stored warnings were written for another kind of terminal";
  if (entry.retry_policy && entry.retry_policy != step.scope->retry_policy().digest(roots))
    return "the stored result needed a retry, and the retry rules changed";
  if (!entry.footprint) return std::nullopt;
  // What is compiled with a prefix is stored under the disk as it is now, so an earlier look will not do.
  const Check found = step.scope->is_preparation()
                          ? check(step, entry, FileTable::Age::now)
                          : checks_.get(encode(entry.footprint) + roots[Root::toolkit],
                                        [&] { return check(step, entry, FileTable::Age::this_run); });
  if (found.change) return found.change;
  if (!found.program_folder.empty() && found.program_folder != roots.abstract(program_folder_of(step)))
    return "the stored result embeds the path " + found.program_folder;
  if (!found.program_home.empty() &&
      found.program_home != homes_.get(program_folder_of(step) + roots[Root::toolkit], [&] {
        return context_.disk(*step.scope).home_of(roots.absolute(step.job()->program));
      }))
    return "its program was started from another folder";
  if (!found.moved_places.empty() &&
      !code_is_free_of_places(step, key, entry, found.moved_places, need_inputs))
    return "the stored result may embed the path " + found.moved_places.front().name;
  if (entry.preprocessed) {
    need_inputs();
    const std::optional<std::string> text = preprocess(step);
    if (!text || Digest::of(text_of_preprocessed(*text, roots)) != entry.preprocessed)
      return "its preprocessed source changed";
  }
  note_gap(step, found.gap);
  return std::nullopt;
}

}  // namespace kiln
