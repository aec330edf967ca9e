#include "cache/footprint.h"

#include <algorithm>
#include <map>

#include "support/text.h"

namespace kiln {
namespace {

/// Answers look-ups below one folder from listings, and notes which it needed.
class Finder {
 public:
  Finder(std::string folder, FileTable& files, FileTable::Age age)
      : folder_(std::move(folder)), files_(files), age_(age) {}

  void look_for(const std::string& name, std::vector<std::string>& found) {
    const Listing* listing = listing_of(parent_of(name));
    if (listing == nullptr) return;
    const std::string leaf(name_of(name));
    if (listing->names.count(leaf) != 0) found.push_back(name);
    if (!listing->has_precompiled_headers) return;
    for (const char* extension : {".gch", ".pch"}) {
      if (listing->names.count(leaf + extension) != 0) found.push_back(name + extension);
    }
  }

  std::vector<Footprint::Subfolder> consulted() const {
    std::vector<Footprint::Subfolder> subfolders;
    for (const auto& [name, listing] : listings_) {
      if (listing) subfolders.push_back({std::string(name), listing->digest});
    }
    return subfolders;
  }

 private:
  /// Null if the parent's listing already shows that the subfolder is absent.
  const Listing* listing_of(std::string_view subfolder) {
    if (const auto known = listings_.find(subfolder); known != listings_.end()) return known->second.get();
    bool may_exist = true;
    if (!subfolder.empty() && subfolder != "/") {
      const Listing* parent = listing_of(parent_of(subfolder));
      const std::string leaf(name_of(subfolder));
      may_exist = parent != nullptr && (leaf.empty() || parent->names.count(leaf) != 0);
    }
    return (listings_[subfolder] = may_exist ? files_.list(join_path(folder_, subfolder), age_) : nullptr)
        .get();
  }

  std::string folder_;
  FileTable& files_;
  FileTable::Age age_;
  std::map<std::string_view, std::shared_ptr<const Listing>> listings_;
};

std::optional<std::string> first_change(const Footprint::Search& then,
                                        const std::vector<std::string>& searched_names, const Disk& disk,
                                        FileTable::Age age) {
  const std::string folder = disk.roots.absolute(then.folder);
  const auto stands = [&](const Footprint::Subfolder& subfolder) {
    return disk.files.look(join_path(folder, subfolder.name), age).digest == subfolder.listing;
  };
  if (std::all_of(then.consulted.begin(), then.consulted.end(), stands)) return std::nullopt;

  Footprint::Search now{then.folder, then.on_search_path, then.names};
  perform(now, searched_names, disk, age);
  const auto [before, after] =
      std::mismatch(then.found.begin(), then.found.end(), now.found.begin(), now.found.end());
  const auto shown = [&](const std::string& name) {
    return disk.roots.spell({then.folder.root, join_path(then.folder.name, name)});
  };
  if (after != now.found.end() && (before == then.found.end() || *after < *before)) {
    return shown(*after) + " appeared where the tool looks for it";
  }
  if (before != then.found.end()) return shown(*before) + " was removed";
  return std::nullopt;
}

std::optional<std::string> first_change(const std::vector<Footprint::File>& files, const Disk& disk) {
  // The files are sorted, so most follow another of the same folder.
  std::optional<FileTable::InFolder> folder;
  const Path* previous = nullptr;
  for (const Footprint::File& file : files) {
    const Path& path = file.path;
    const bool has_folder = path.name.find('/') != npos;
    if (!has_folder || previous == nullptr || previous->root != path.root ||
        parent_of(previous->name) != parent_of(path.name)) {
      folder.reset();
      if (has_folder) folder.emplace(disk.files, std::string(parent_of(disk.roots.absolute(path))));
    }
    previous = &path;
    const Digest now = folder ? folder->digest_of(name_of(path.name)) : disk.look(path).digest;
    if (now != file.digest) return disk.roots.spell(path) + (now ? " changed" : " was removed");
  }
  return std::nullopt;
}

}  // namespace

FileState Disk::look(const Path& path, FileTable::Age age) const {
  if (path.root != Root::none || starts_with(path.name, "/")) return files.look(roots.absolute(path), age);
  const std::optional<std::string> program = environment.find_program(path.name);
  return program ? files.look(*program, age) : FileState();
}

void perform(Footprint::Search& search, const std::vector<std::string>& searched_names, const Disk& disk,
             FileTable::Age age) {
  Finder finder(disk.roots.absolute(search.folder), disk.files, age);
  for (const std::string& name : search.names) finder.look_for(name, search.found);
  if (search.on_search_path) {
    for (const std::string& name : searched_names) finder.look_for(name, search.found);
  }
  std::sort(search.found.begin(), search.found.end());
  search.found.erase(std::unique(search.found.begin(), search.found.end()), search.found.end());
  search.consulted = finder.consulted();
}

std::optional<std::string> first_change(const Footprint& footprint, const Disk& disk,
                                        FileTable::Age listings) {
  if (auto change = first_change(footprint.files, disk)) return change;
  for (const Footprint::Search& search : footprint.searches) {
    if (auto change = first_change(search, footprint.searched_names, disk, listings)) return change;
  }
  return std::nullopt;
}

}  // namespace kiln
