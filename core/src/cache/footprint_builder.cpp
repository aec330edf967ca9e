#include "cache/footprint_builder.h"

#include "support/text.h"

namespace kiln {
namespace {

Path folder_of(const Path& file) {
  return {file.root, std::string(parent_of(file.name))};
}

}  // namespace

Digest FootprintBuilder::add_file(const Path& path) {
  const auto [known, is_new] = files_.try_emplace({path.root, path.name});
  if (!is_new) return known->second;
  const FileState state = disk_.look(path, FileTable::Age::now);
  if (state.changed >= started_) throw Uncacheable{disk_.roots.spell(path) + " changed while the tool ran"};
  if (state.is_file) digests_.insert(state.digest);
  return known->second = state.digest;
}

void FootprintBuilder::add_source(const Path& path) {
  const std::string absolute = disk_.roots.absolute(path);
  const auto read = [&] {
    std::optional<std::string> text = try_read_file(absolute);
    if (!text) throw Uncacheable{disk_.roots.spell(path) + " was read by the tool but cannot be read now"};
    return std::move(*text);
  };
  if (path.root == Root::work) return add_text(scan_source(read()), folder_of(path));

  const Digest digest = add_file(path);
  const SourceScan& scan = scans_.get(digest, [&] {
    const std::string text = read();
    if (Digest::of(text) != digest)
      throw Uncacheable{disk_.roots.spell(path) + " changed while the tool ran"};
    return scan_source(text);
  });
  if (scan.mentions_own_path && path.root == Root::checkout) exposed_roots_.insert(path.root);
  sources_.push_back(path);
  add_text(scan, folder_of(path));
}

void FootprintBuilder::add_text(const SourceScan& scan, const Path& folder_path) {
  for (const SourceScan::Include& include : scan.includes) {
    if (starts_with(include.name, "/")) {
      // Such a name stays put when a root moves, though the depfile's entry for it would follow.
      folder({Root::none, std::string(parent_of(include.name))}).names.emplace(name_of(include.name));
      if (disk_.roots.parse(include.name).root == Root::checkout) exposed_roots_.insert(Root::checkout);
      continue;
    }
    searched_names_.insert(include.name);
    if (include.quoted) folder(folder_path).names.insert(include.name);
  }
  if (scan.computes_includes) folder(folder_path).computes_includes = true;
  mentions_.computes_includes |= scan.computes_includes;
  mentions_.computes_has_include |= scan.computes_has_include;
  mentions_.mentions_clock |= scan.mentions_clock;
  mentions_.assembler_reads_files |= scan.assembler_reads_files;
}

void FootprintBuilder::add_search_folder(const Path& path) {
  // However it was spelt, it must be a prefix of the files that were found in it.
  Path tidy = disk_.roots.parse(disk_.roots.spell(path));
  while (tidy.name.size() > 1 && tidy.name.back() == '/') tidy.name.pop_back();
  folder(tidy).on_search_path = true;
}

void FootprintBuilder::add_searched_name(std::string name) {
  searched_names_.insert(std::move(name));
}

/// "#include MACRO" may have named any file that was read, relative to any folder above it.
void FootprintBuilder::guess_computed_names() {
  std::set<std::string> names;
  for (const auto& [key, place] : folders_) {
    if (!place.on_search_path && !place.computes_includes) continue;
    const std::string prefix = disk_.roots.absolute({key.first, key.second}) + "/";
    for (const Path& source : sources_) {
      const std::string absolute = disk_.roots.absolute(source);
      if (starts_with(absolute, prefix)) names.insert(absolute.substr(prefix.size()));
    }
  }
  searched_names_.insert(names.begin(), names.end());
  for (auto& [key, place] : folders_) {
    if (place.computes_includes) place.names.insert(names.begin(), names.end());
  }
}

/// Looks at a file that a search finds but that the depfile does not list.
void FootprintBuilder::check_unread(const Path& path) {
  if (files_.count({path.root, path.name}) != 0) return;
  const std::string shown = disk_.roots.spell(path);
  if (ends_with(path.name, ".gch") || ends_with(path.name, ".pch")) {
    throw Uncacheable{"the compiler may have used the precompiled header " + shown};
  }
  const FileState state = disk_.look(path, FileTable::Age::now);
  if (state.is_file && state.changed >= started_) throw Uncacheable{shown + " changed while the tool ran"};
  // A dangling link may come to life. A twin of a file that was read may be the one that was
  // really opened, or may have been skipped only because of "#pragma once".
  if (!state.digest || digests_.count(state.digest) != 0) add_file(path);
}

Footprint FootprintBuilder::finish() {
  if (mentions_.computes_includes) guess_computed_names();
  Footprint footprint;
  footprint.searched_names.assign(searched_names_.begin(), searched_names_.end());
  for (const auto& [key, place] : folders_) {
    if (key.first == Root::work) continue;
    Footprint::Search search{
        {key.first, key.second}, place.on_search_path, {place.names.begin(), place.names.end()}};
    perform(search, footprint.searched_names, disk_, FileTable::Age::now);
    for (const std::string& name : search.found) check_unread({key.first, join_path(key.second, name)});
    footprint.searches.push_back(std::move(search));
  }
  for (const auto& [key, digest] : files_) footprint.files.push_back({{key.first, key.second}, digest});
  return footprint;
}

}  // namespace kiln
