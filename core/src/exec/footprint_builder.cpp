#include "exec/footprint_builder.h"

#include <algorithm>
#include <tuple>

#include "gnu/compiler_line.h"
#include "support/text.h"

namespace kiln {
namespace {

using Depth = FileTable::Depth;

bool is_text_that_holds(const std::string& file, std::string_view part) {
  const std::string magic = magic_of(file);
  if (magic == "\177ELF" || magic == "!<ar") return false;
  const std::string text = try_read_file(file).value_or("");
  constexpr std::size_t kSample = 1024;
  return text.find('\0') >= kSample && contains(text, part);
}

/// The items that `make` gives for each path and its value, with the paths of a folder together.
template <typename Item, typename Map, typename Make>
std::vector<Item> sorted_by_folder(const Map& values, Make make) {
  std::vector<std::tuple<Root, std::string_view, std::string_view, const typename Map::value_type*>> order;
  order.reserve(values.size());
  for (const auto& value : values)
    order.emplace_back(value.first.root, parent_of(value.first.name), value.first.name, &value);
  std::sort(order.begin(), order.end());
  std::vector<Item> items;
  items.reserve(order.size());
  for (const auto& [root, folder, name, value] : order) items.push_back(make(value->first, value->second));
  return items;
}

template <typename Item, typename Map>
std::vector<Item> sorted_by_folder(const Map& values) {
  return sorted_by_folder<Item>(values, [](const Path& path, const auto& value) {
    return Item{path, value};
  });
}

}  // namespace

FootprintBuilder::FootprintBuilder(RunContext& context, const Step& step, const JobRun& run,
                                   PathMentions& mentions)
    : step_(step),
      run_(run),
      disk_(context.files, step.scope->roots, context.environment, FileTable::Age::now),
      mentions_(mentions),
      placer_(step, disk_),
      program_(disk_.roots.absolute(step.job()->program)),
      above_program_(join_path(parent_of(program_), "..")) {
  for (const std::string& folder : path_folders(context.environment))
    path_folders_.insert(normal_path(folder.empty() ? "." : folder));
  for (const Observation& seen : run.record.observations) {
    if (seen.event.kind == kWatchRead) paths_read_.insert(seen.path);
  }
  for (const Observation& seen : run.record.observations) observe(seen);
  if (run.prepared) merge(*run.prepared);
}

void FootprintBuilder::throw_changed(const Path& path) const {
  throw Uncacheable{disk_.roots.spell(path) + " changed while the tool ran"};
}

template <typename T>
void FootprintBuilder::note(ByPath<T>& known, const Path& path, T value) const {
  if (known.try_emplace(path, value).first->second != value) throw_changed(path);
}

FileKind FootprintBuilder::kind_now(const Path& path) {
  const auto [known, is_new] = kinds_now_.try_emplace(path);
  if (is_new) known->second = disk_.look(path, Depth::status).kind;
  return known->second;
}

/// The work folder's files are in the key.
void FootprintBuilder::observe_work_file(const Observation& seen, const Path& path) const {
  const bool is_read = seen.event.kind == kWatchListed ||
                       (seen.event.kind == kWatchRead && kind_of(seen.event.mode) != FileKind::folder);
  const auto is_it = [&](const auto& input) {
    return normal_path(input.first->name) == normal_path(path.name);
  };
  if (is_read && std::none_of(step_.inputs.begin(), step_.inputs.end(), is_it))
    throw Uncacheable{"it read " + disk_.roots.absolute(path) + ", which the toolchain did not declare"};
}

void FootprintBuilder::observe(const Observation& seen) {
  const WatchEvent& event = seen.event;
  resolved_program_ = resolved_program_ || (seen.path == program_ && event.kind == kWatchResolved);
  looked_above_program_ = looked_above_program_ || starts_with(seen.path, above_program_);
  // The program itself is in the key.
  if (seen.path == program_) return;
  if (event.kind != kWatchListed && placer_.holds_a_root(seen.path)) return;
  const bool may_search = event.kind != kWatchRead && event.kind <= kWatchMissed;
  const std::string_view folder = parent_of(seen.path);
  if (may_search && path_folders_.count(normal_path(std::string(folder.empty() ? "." : folder))) != 0)
    programs_.emplace(name_of(seen.path));

  for (const Path& path : placer_.place(seen.path)) {
    const bool is_file = kind_of(event.mode) == FileKind::file || kind_of(event.mode) == FileKind::program;
    if (path.root == Root::work) {
      observe_work_file(seen, path);
    } else if (event.kind == kWatchMissed) {
      // "FILE/" is missing though FILE is there.
      ends_with(seen.path, "/") || ends_with(seen.path, "/.") ? note(probes_, path, kind_now(path))
                                                              : add_absence(path);
    } else if (event.kind == kWatchReadLink) {
      note(links_, path, disk_.roots.abstract(seen.value));
    } else if (event.kind == kWatchResolved) {
      add_resolution(path, seen.value);
    } else if (event.kind == kWatchListed) {
      add_listing(path, seen.seeks_modules);
    } else if (event.kind == kWatchTested || !is_file) {
      add_probe(path, event);
    } else {
      // A tool that asks for a file's times may stand in for reading it, as Python does for a module.
      add_file(path, &event);
      if (event.kind == kWatchRan) add_resolution(path, real_path(disk_.roots.absolute(path)));
      if (event.kind == kWatchRead && starts_with(seen.path, "/") && path.root != Root::none)
        seen_roots_.insert(path.root);
    }
  }
}

void FootprintBuilder::add_file(const Path& path, const WatchEvent* seen) {
  const auto [known, is_new] = looked_at_.try_emplace(path);
  if (is_new) known->second = disk_.look(path);
  const FileState& now = known->second;
  // A link or a folder on the way may have been swapped, which leaves the file's own times alone.
  const bool is_same = seen == nullptr ||
                       (now.size == seen->size &&
                        (run_.ran_elsewhere || (now.inode == seen->inode && now.modified == seen->modified)));
  if (!now.is_file() || !is_same || now.changed >= run_.started) throw_changed(path);
  if (now.digest) return note(files_, path, now.digest);
  if (seen == nullptr || seen->kind != kWatchExamined)
    throw Uncacheable{"kiln cannot read " + disk_.roots.spell(path)};
  note(probes_, path, now.kind);
}

/// GCC goes on to open a system header by its real path, which after ".." or "//" may lie in another root.
void FootprintBuilder::add_resolution(const Path& path, const std::string& real) {
  const auto below = paths_read_.lower_bound(real + "/");
  const bool is_used =
      paths_read_.count(real) != 0 || (below != paths_read_.end() && is_within(*below, real));
  const std::string placed = disk_.real_roots().abstract(real);
  const bool leaves_its_root =
      real != disk_.real_roots().absolute(path) && (path.root != Root::none || placed != real);
  note(real_paths_, path, is_used && leaves_its_root ? placed : disk_.resolution(path, real));
}

void FootprintBuilder::add_unseen_file(const std::string& spelled) {
  for (const Path& path : placer_.place(spelled)) {
    if (path.root != Root::work) add_file(path, nullptr);
  }
}

void FootprintBuilder::add_probe(const Path& path, const WatchEvent& seen) {
  const FileKind kind = kind_of(seen.mode);
  if (kind == FileKind::other && seen.kind == kWatchRead)
    throw Uncacheable{"it read " + disk_.roots.spell(path) + ", which is no ordinary file"};
  if (kind_now(path) != kind) throw_changed(path);
  note(probes_, path, kind);
}

/// One missing folder stands for all that was looked for in it.
void FootprintBuilder::add_absence(Path path) {
  if (kind_now(path) == FileKind::unreachable) return note(probes_, path, FileKind::unreachable);
  if (kind_now(path) != FileKind::absent) throw_changed(path);
  for (Path folder = path;; path = folder) {
    folder.name = std::string(parent_of(folder.name));
    if (folder.name.empty() || folder.name == "/" || kind_now(folder) != FileKind::absent) break;
  }
  note(probes_, path, FileKind::absent);
}

void FootprintBuilder::add_listing(const Path& path, bool only_modules) {
  if (const auto known = listings_.find(path);
      known != listings_.end() && (only_modules || !known->second.modules))
    return;
  const std::string folder = real_path(disk_.roots.absolute(path));
  std::set<std::string> own;
  const auto add_own = [&](const std::string& file) {
    const std::string real = join_path(real_path(std::string(parent_of(file))), name_of(file));
    if (is_within(real, folder) && real != folder)
      own.emplace(split(std::string_view(real).substr(folder.size()), "/").at(0));
  };
  for (const std::string& file : run_.record.appended) add_own(file);
  for (const Artifact& output : step_.outputs) add_own(output.absolute_path());

  Footprint::Listing& listing = listings_[path] = {path, {own.begin(), own.end()}};
  listing.digest = disk_.listing(path, listing.own_names);
  if (only_modules) listing.modules = disk_.modules_in(path);
  if (disk_.look(path, Depth::status).changed < run_.started) return;
  for (const std::string& entry : entries_in(folder)) {
    if (is_temporary(name_of(entry)) || own.count(std::string(name_of(entry))) != 0 ||
        (only_modules && !is_python_module(entry)))
      continue;
    if (disk_.files.look(entry, FileTable::Age::now, Depth::status).changed >= run_.started)
      throw_changed(path);
  }
}

/// The job stands for a plain command, which would itself have read what was prepared for it.
void FootprintBuilder::merge(const Footprint& prepared) {
  const auto counts = [&](const Path& path) {
    return !is_within(disk_.roots.absolute(path), disk_.roots[Root::work]);
  };
  const auto add_all = [&](auto& known, const auto& items) {
    for (const auto& [path, value] : items) {
      if (counts(path)) note(known, path, value);
    }
  };
  add_all(files_, prepared.files);
  add_all(probes_, prepared.probes);
  add_all(links_, prepared.links);
  add_all(real_paths_, prepared.real_paths);
  for (const Footprint::Listing& listing : prepared.listings) {
    Footprint::Listing& own = listings_.try_emplace(listing.path, listing).first->second;
    if (own.modules && listing.modules ? own.modules != listing.modules : own.digest != listing.digest)
      throw_changed(listing.path);
    if (!listing.modules) own.modules = {};
  }
  for (const Footprint::Program& program : prepared.programs) programs_.insert(program.name);
  for (const Path& place : prepared.fixed_places) fixed_roots_.insert(place.root);
  for (const Path& place : prepared.seen_places) seen_roots_.insert(place.root);
}

/// Whether the command, its script, or a text that the tool read, spells out `folder`.
bool FootprintBuilder::is_written_out(const std::string& folder) {
  bool names_target = false;  // A depfile's target is no path to the tool.
  for (const Arg& arg : step_.job()->args) {
    if (!std::exchange(names_target, arg.text == "-MT" || arg.text == "-MQ") &&
        kiln::search(arg.text, folder, size_of_mapped_prefix(arg.text)) != npos)
      return true;
  }
  const auto mentions_it = [&](const Path& file, const FileState& state) {
    return mentions_.get(encode(state.digest) + folder,
                         [&] { return is_text_that_holds(disk_.roots.absolute(file), folder); });
  };
  const Path& program = step_.job()->program;
  return mentions_it(program, disk_.look(program)) ||
         std::any_of(looked_at_.begin(), looked_at_.end(),
                     [&](const auto& file) { return mentions_it(file.first, file.second); });
}

/// A script may find such a file from its own place, as with "$(dirname $0)/../..".
bool FootprintBuilder::script_read_beside_its_toolkit() const {
  if (step_.job()->program.root != Root::toolkit || magic_of(program_) == "\177ELF") return false;
  const std::string_view above = parent_of(disk_.real_roots()[Root::toolkit]);
  const std::string_view outer = parent_of(above).size() > 1 ? parent_of(above) : above;
  return outer.size() > 1 && std::any_of(files_.begin(), files_.end(), [&](const auto& file) {
           return file.first.root == Root::none && is_within(file.first.name, outer);
         });
}

std::vector<Path> FootprintBuilder::twins_among(const std::vector<Footprint::File>& files) const {
  std::unordered_map<Digest, int> counts;
  for (const Footprint::File& file : files) ++counts[file.digest];
  std::vector<Path> twins;
  for (const Footprint::File& file : files) {
    const auto has_pragma = [&] { return is_text_that_holds(disk_.roots.absolute(file.path), "once"); };
    if (counts[file.digest] > 1 && mentions_.get(encode(file.digest), has_pragma)) twins.push_back(file.path);
  }
  return twins;
}

Footprint FootprintBuilder::finish() {
  Footprint footprint;
  footprint.files = sorted_by_folder<Footprint::File>(files_);
  footprint.probes = sorted_by_folder<Footprint::Probe>(probes_);
  footprint.links = sorted_by_folder<Footprint::Link>(links_);
  footprint.real_paths = sorted_by_folder<Footprint::Link>(real_paths_);
  footprint.listings = sorted_by_folder<Footprint::Listing>(
      listings_, [](const Path& /*path*/, const Footprint::Listing& listing) { return listing; });
  for (const std::string& name : programs_) footprint.programs.push_back({name, disk_.matches_on_path(name)});
  footprint.twins = twins_among(footprint.files);
  // Each path has been looked at since the job ended, or since its prefix was checked.
  footprint.aliases = Disk(disk_.files, disk_.roots, disk_.environment).aliases(footprint);

  const Roots& real = disk_.real_roots();
  for (const Root root : placer_.roots_reached()) {
    if (is_written_out(disk_.roots[root]) || is_written_out(real[root])) fixed_roots_.insert(root);
  }
  if (script_read_beside_its_toolkit()) fixed_roots_.insert(Root::toolkit);
  for (const Root root : fixed_roots_) footprint.fixed_places.push_back({root, real[root]});
  for (const Root root : Roots::kMovable) {
    if (root == Root::work || real[root].empty()) continue;
    const std::string& macros = run_.record.macros;
    if (seen_roots_.count(root) == 0 && !contains(macros, disk_.roots[root]) && !contains(macros, real[root]))
      continue;
    footprint.seen_places.push_back({root, disk_.roots[root]});
    if (real[root] != disk_.roots[root]) footprint.seen_places.push_back({root, real[root]});
  }
  // GCC finds its files from its own real path. Another program may go by the folder of the link to it.
  if (!resolved_program_ || looked_above_program_ || magic_of(program_) != "\177ELF")
    footprint.program_home = disk_.home_of(program_);
  return footprint;
}

}  // namespace kiln
