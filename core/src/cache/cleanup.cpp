#include "cache/cleanup.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <ctime>
#include <unordered_map>

#include "cache/statistics.h"
#include "support/text.h"

namespace kiln {
namespace {

using Area = Store::Area;
constexpr std::array<Area, 4> kAreas = {Area::manifests, Area::blobs, Area::identities, Area::build_logs};

struct StoredFile {
  Area area;
  std::string path;
  std::uint64_t size;
  timespec used;

  bool is_temporary() const { return starts_with(name_of(path), "."); }
};

std::vector<StoredFile> list_files(const Store& store) {
  std::vector<StoredFile> files;
  for (const Area area : kAreas) {
    for (const std::string& path : entries_below(store.folder_of(area))) {
      struct stat status {};
      if (::lstat(path.c_str(), &status) == 0 && S_ISREG(status.st_mode)) {
        files.push_back({area, path, static_cast<std::uint64_t>(status.st_size), status.st_mtim});
      }
    }
  }
  return files;
}

std::vector<std::string> blobs_of(const StoredFile& file) {
  std::vector<std::string> names;
  if (file.area != Area::manifests) return names;
  const std::optional<Manifest> manifest =
      decode<Manifest>(Store::read_checksummed(file.path, false).value_or(""));
  if (!manifest) return names;
  for (const Entry& entry : manifest->entries) {
    names.push_back(entry.footprint.hex());
    for (const Entry::Output& output : entry.outputs) names.push_back(output.blob.hex());
  }
  std::sort(names.begin(), names.end());
  names.erase(std::unique(names.begin(), names.end()), names.end());
  return names;
}

}  // namespace

Usage measure(const Store& store) {
  Usage usage;
  for (const StoredFile& file : list_files(store)) {
    usage.size += file.size;
    if (file.area == Area::manifests && !file.is_temporary()) ++usage.entries;
  }
  return usage;
}

Usage trim(const Store& store, std::uint64_t size, std::uint64_t slack) {
  if (size == 0) remove_tree(store.folder_of_failed_work());
  const std::int64_t counted_before = read_statistics(store).size;
  std::vector<StoredFile> files = list_files(store);
  std::sort(files.begin(), files.end(), [](const StoredFile& a, const StoredFile& b) {
    return std::tie(a.used.tv_sec, a.used.tv_nsec) > std::tie(b.used.tv_sec, b.used.tv_nsec);
  });
  std::unordered_map<std::string_view, const StoredFile*> unclaimed;
  for (const StoredFile& file : files) {
    if (file.area == Area::blobs || file.is_temporary()) unclaimed.emplace(name_of(file.path), &file);
  }

  // A hit reads no blob that it does not need, so a blob is as recent as the newest manifest that names it.
  Usage kept;
  bool full = false;
  for (const StoredFile& file : files) {
    if (file.area == Area::blobs || file.is_temporary()) continue;
    const std::vector<std::string> blobs = full ? std::vector<std::string>() : blobs_of(file);
    std::uint64_t cost = file.size;
    for (const std::string& name : blobs) cost += unclaimed.count(name) != 0 ? unclaimed[name]->size : 0;
    // One result larger than the whole cache must not push out all the others.
    if (cost <= size) full = full || kept.size + cost > size;
    if (full || cost > size) {
      ::unlink(file.path.c_str());
      for (const std::string& name : blobs) {
        if (cost > size && unclaimed.count(name) != 0) ::unlink(unclaimed[name]->path.c_str());
      }
      continue;
    }
    for (const std::string& name : blobs) unclaimed.erase(name);
    kept.size += cost;
    if (file.area == Area::manifests) ++kept.entries;
  }

  // A new file that no manifest names may be about to get one. It stays if there is room.
  const std::time_t recently = std::time(nullptr) - 60;

  for (const StoredFile& file : files) {
    if (unclaimed.count(name_of(file.path)) == 0) continue;
    const bool fits = kept.size + file.size <= size + slack;
    if (file.used.tv_sec > recently && (fits || file.is_temporary())) {
      kept.size += file.size;
    } else {
      ::unlink(file.path.c_str());
    }
  }
  update_statistics(store, [&](Statistics& statistics) {
    const std::int64_t added_meanwhile = std::max<std::int64_t>(0, statistics.size - counted_before);
    statistics.size = static_cast<std::int64_t>(kept.size) + added_meanwhile;
  });
  return kept;
}

Verification verify(const Store& store) {
  Verification result;
  for (const StoredFile& file : list_files(store)) {
    const Fd opened = Fd::open(file.path, O_RDONLY);
    if (file.is_temporary() || !opened) continue;
    ++result.checked;
    const bool sound = file.area == Area::blobs ? Digest::of_stream(opened.get()).hex() == name_of(file.path)
                                                : Store::read_checksummed(file.path, false).has_value();
    if (sound) continue;
    ++result.damaged;
    ::unlink(file.path.c_str());
  }
  return result;
}

}  // namespace kiln
