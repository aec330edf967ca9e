#include "cache/footprint.h"

#include <algorithm>
#include <map>

#include "support/record.h"
#include "support/text.h"

namespace kiln {
namespace {

using Depth = FileTable::Depth;
using Change = std::optional<std::string>;

/// Calls `visit` with each item and the state of its path, until that gives a change.
template <typename Item, typename Visit>
Change look_at_each(const std::vector<Item>& items, const Disk& disk, Depth depth, Visit visit) {
  // Most follow another of the same folder.
  std::optional<FileTable::InFolder> folder;
  const Path* previous = nullptr;
  for (const Item& item : items) {
    const Path& path = item.path;
    if (previous == nullptr || previous->root != path.root || path.name.empty() || previous->name.empty() ||
        parent_of(previous->name) != parent_of(path.name)) {
      folder.reset();
      folder.emplace(disk.files, std::string(parent_of(disk.roots.absolute(path))));
    }
    previous = &path;
    const std::string_view name = name_of(path.name.empty() ? disk.roots[path.root] : path.name);
    if (Change change = visit(item, folder->look(name, disk.age, depth))) return change;
  }
  return std::nullopt;
}

/// Notes which of a series of paths are one file.
class Aliases {
 public:
  void add(const FileState& state) {
    if (state.exists()) files_.emplace_back(state.device, state.inode, files_.size());
  }

  Digest digest(const std::vector<Path>& twins, const Disk& disk) {
    std::sort(files_.begin(), files_.end());
    std::vector<std::pair<std::size_t, std::size_t>> same;
    for (std::size_t i = 1; i < files_.size(); ++i) {
      const auto& [device, inode, position] = files_[i];
      if (device == std::get<0>(files_[i - 1]) && inode == std::get<1>(files_[i - 1]))
        same.emplace_back(std::get<2>(files_[i - 1]), position);
    }
    std::sort(same.begin(), same.end());
    RecordWriter writer;
    for (const auto& [first, second] : same) writer(first, second);
    // GCC goes by the text and the second of the last edit.
    constexpr FileTime kSecond = 1'000'000'000;
    std::map<std::string, std::size_t> classes;
    for (const Path& twin : twins) {
      const FileState state = disk.look(twin);
      writer(classes.emplace(encode(state.digest) + encode(state.modified / kSecond), classes.size())
                 .first->second);
    }
    return Digest::of(writer.bytes);
  }

 private:
  std::vector<std::tuple<std::uint64_t, std::uint64_t, std::size_t>> files_;
};

/// A tool does not look into a folder that is missing, but a person wants to know what is in it now.
std::string what_appeared(const Path& path, const Footprint& footprint, const Disk& disk) {
  if (!is_folder(disk.roots.absolute(path))) return disk.roots.spell(path);
  for (const Footprint::File& file : footprint.files) {
    const std::string name = "/" + file.path.name;
    for (std::size_t at = 0; at != npos; at = name.find('/', at + 1)) {
      const Path rival{path.root, path.name + name.substr(at)};
      if (is_file(disk.roots.absolute(rival))) return disk.roots.spell(rival);
    }
  }
  return disk.roots.spell(path);
}

Change first_change_of_links(const Footprint& footprint, const Disk& disk) {
  const auto moved = [&](const Path& path) { return disk.roots.spell(path) + " now leads elsewhere"; };
  for (const auto& [path, text] : footprint.links) {
    if (disk.link_text(path) != text) return moved(path);
  }
  for (const auto& [path, resolution] : footprint.real_paths) {
    const std::string real = disk.files.real_path(disk.roots.absolute(path), disk.age);
    if ((resolution.empty() ? disk.resolution(path, real) : disk.real_roots().abstract(real)) != resolution)
      return moved(path);
  }
  for (const auto& [name, matches] : footprint.programs) {
    if (disk.matches_on_path(name) != matches) return "PATH now leads to another " + name;
  }
  return std::nullopt;
}

}  // namespace

FileState Disk::look(const Path& path, Depth depth) const {
  return files.look(roots.absolute(path), age, depth);
}

const Roots& Disk::real_roots() const {
  if (real_roots_) return *real_roots_;
  Roots& real = real_roots_.emplace();
  for (const Root root : Roots::kMovable) {
    if (!roots[root].empty()) real.bind(root, files.real_path(roots[root], age));
  }
  return real;
}

std::string Disk::link_text(const Path& path) const {
  return look(path, Depth::status).is_link ? roots.abstract(link_target(roots.absolute(path))) : "";
}

std::string Disk::resolution(const Path& path, const std::string& real) const {
  const std::string unchanged = real_roots().absolute(path);
  return real == unchanged || real == normal_path(unchanged) ? "" : real_roots().abstract(real);
}

Digest Disk::listing(const Path& folder, const std::vector<std::string>& own_names) const {
  Digest digest = look(folder).digest;
  for (const std::string& name : own_names) {
    const FileState own = look({folder.root, join_path(folder.name, name)}, Depth::status);
    if (own.exists() || own.is_link) remove_name(digest, name);
  }
  return digest;
}

std::string Disk::home_of(const std::string& program) const {
  return real_roots().abstract(files.real_path(parent_of(program), age));
}

bool is_python_module(const std::string& path) {
  const std::string_view extension = extension_of(path);
  return extension.empty() ? is_file(join_path(path, "__init__.py"))
                           : extension == ".py" || extension == ".pyc" || extension == ".so";
}

Digest Disk::modules_in(const Path& folder) const {
  Digest digest = Digest::of("modules");
  for (const std::string& entry : entries_in(roots.absolute(folder))) {
    if (!is_temporary(name_of(entry)) && is_python_module(entry)) add_name(digest, name_of(entry));
  }
  return digest;
}

Digest Disk::matches_on_path(const std::string& name) const {
  std::vector<std::string> found;
  for (const std::string& folder : path_folders(environment)) {
    const std::string file =
        join_path(starts_with(folder, "/") ? folder : roots.absolute({Root::project, folder}), name);
    if (files.look(file, age, Depth::status).kind != FileKind::program) continue;
    std::string real = real_roots().abstract(files.real_path(file, age));
    if (std::find(found.begin(), found.end(), real) == found.end()) found.push_back(std::move(real));
  }
  return Digest::of(encode(found));
}

Digest Disk::aliases(const Footprint& footprint) const {
  Aliases aliases;
  const auto add = [&](const auto& /*item*/, const FileState& state) {
    aliases.add(state);
    return Change();
  };
  look_at_each(footprint.files, *this, Depth::status, add);
  look_at_each(footprint.probes, *this, Depth::status, add);
  return aliases.digest(footprint.twins, *this);
}

std::optional<Footprint> read_footprint(const Store& store, const Digest& blob) {
  return decode<Footprint>(store.read_blob(blob).value_or(""));
}

std::vector<std::string> path_folders(const Environment& environment) {
  std::vector<std::string> folders;
  const std::string list = environment.variables.count("PATH") != 0 ? environment["PATH"] : "/bin:/usr/bin";
  for (std::size_t start = 0, end = 0; end != npos; start = end + 1) {
    end = list.find(':', start);
    folders.push_back(list.substr(start, end - start));
  }
  return folders;
}

std::optional<std::string> first_change(const Footprint& footprint, const Disk& disk) {
  for (const Path& place : footprint.fixed_places) {
    if (disk.real_roots()[place.root] != place.name)
      return "the stored result was made from files that name " + place.name;
  }
  Aliases aliases;
  Change change =
      look_at_each(footprint.files, disk, Depth::contents,
                   [&](const Footprint::File& file, const FileState& now) -> Change {
                     aliases.add(now);
                     if (now.digest == file.digest) return std::nullopt;
                     return disk.roots.spell(file.path) + (now.digest ? " changed" : " was removed");
                   });
  if (change) return change;
  change = look_at_each(
      footprint.probes, disk, Depth::status,
      [&](const Footprint::Probe& probe, const FileState& now) -> Change {
        aliases.add(now);
        if (now.kind == probe.kind) return std::nullopt;
        if (now.kind == FileKind::unreachable)
          return disk.roots.spell(probe.path) + " can no longer be looked up";
        if (probe.kind == FileKind::absent)
          return what_appeared(probe.path, footprint, disk) + " appeared where the tool looks for it";
        return disk.roots.spell(probe.path) +
               (now.kind == FileKind::absent ? " was removed" : " is now another kind of file");
      });
  if (change || (change = first_change_of_links(footprint, disk))) return change;
  for (const auto& [folder, own_names, digest, modules] : footprint.listings) {
    if (disk.listing(folder, own_names) != digest && (!modules || disk.modules_in(folder) != modules))
      return "the tool lists " + disk.roots.spell(folder) + ", whose entries changed";
  }
  if (aliases.digest(footprint.twins, disk) != footprint.aliases)
    return "two of the paths that it reads are now taken for one file, or no longer are";
  return std::nullopt;
}

}  // namespace kiln
