#include "cache/store.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <algorithm>
#include <array>
#include <cerrno>

namespace kiln {

Store::Store(Settings settings)
    : settings_(std::move(settings)), root_(join_path(settings_.folder, kFormat)) {}

std::string Store::folder_of(Area area) const {
  constexpr std::array<std::string_view, 4> kNames = {"manifests", "blobs", "identities", "journals"};
  return join_path(root_, kNames.at(static_cast<std::size_t>(area)));
}

std::string Store::path_of(Area area, const Digest& name) const {
  // One digit gives 16 subfolders: enough for a million files, and cheap to create and to walk.
  const std::string hex = name.hex();
  return folder_of(area).append({'/', hex[0], '/'}).append(hex);
}

UninheritedFd Store::open_shared(std::string_view name) const {
  const auto open = [&] { return Fd::open(join_path(root_, name), O_RDWR | O_CREAT, file_mode()); };
  return UninheritedFd([&] {
    if (Fd file = open(); file || errno != ENOENT) return file;
    try {
      make_folders(root_, settings_.group_access ? 0770 : 0700);
    } catch (const Error&) {
      return Fd();
    }
    return open();
  });
}

void Store::add(const std::string& description, Entry entry, std::uint64_t peak_memory) {
  const Digest key = Digest::of(description);
  Manifest manifest = load<Manifest>(Area::manifests, key).value_or(Manifest{description});
  std::vector<Entry>& entries = manifest.entries;
  const auto superseded = [&](const Entry& old) { return entry.supersedes(old); };
  entries.erase(std::remove_if(entries.begin(), entries.end(), superseded), entries.end());
  entries.insert(entries.begin(), std::move(entry));
  entries.resize(std::min(entries.size(), Manifest::kMostEntries));
  // A manifest is evicted whole, so its older results must not make it a large part of the cache.
  std::uint64_t size = 0;
  for (std::size_t i = 0; settings_.max_size != 0 && entries.size() > 1 && i < entries.size(); ++i) {
    for (const Entry::Output& output : entries[i].outputs)
      size += size_of_file(path_of(Area::blobs, output.blob));
    if (i > 0 && size > settings_.max_size / 4) entries.resize(i);
  }
  manifest.peak_memory = peak_memory;
  save(Area::manifests, key, manifest);
}

std::optional<std::string> Store::read_blob(const Digest& digest) const {
  std::optional<std::string> contents = try_read_file(path_of(Area::blobs, digest));
  if (contents && Digest::of(*contents) != digest) return std::nullopt;
  return contents;
}

bool Store::write_blob(const Digest& digest, std::string_view contents) {
  const std::string path = path_of(Area::blobs, digest);
  const Fd present = Fd::open(path, O_RDONLY);
  // The new time keeps a concurrent trim from taking it before its manifest is written.
  if (present && Digest::of_stream(present.get()) == digest && ::futimens(present.get(), nullptr) == 0)
    return true;
  return write(path, contents);
}

bool Store::link_from_blob(const Digest& digest, const std::string& file) const {
  try {
    AtomicFile link(file);
    link.link(path_of(Area::blobs, digest));
    if (Digest::of_file(link.temporary()) != digest) return false;
    link.commit();
    return true;
  } catch (const Error&) {
    return false;
  }
}

bool Store::link_as_blob(const Digest& digest, const std::string& file) {
  // A link would keep the file's own group.
  if (settings_.group_access) return write_blob(digest, read_file(file));
  return put(path_of(Area::blobs, digest), size_of_file(file), [&](const AtomicFile& blob) {
    make_folders(std::string(parent_of(blob.path())), 0700);
    ::chmod(file.c_str(), file_mode());
    blob.link(file);
  });
}

std::optional<std::string> Store::read_checksummed(const std::string& path, bool touch) {
  const Fd file = Fd::open(path, O_RDONLY);
  std::optional<std::string> bytes = file.read_all();
  if (!bytes || bytes->size() < sizeof(Digest)) return std::nullopt;
  const std::size_t size = bytes->size() - sizeof(Digest);
  const std::optional<Digest> checksum = decode<Digest>(std::string_view(*bytes).substr(size));
  bytes->resize(size);
  if (checksum != Digest::of(*bytes)) return std::nullopt;
  if (touch) ::futimens(file.get(), nullptr);
  return bytes;
}

bool Store::write_checksummed(const std::string& path, std::string bytes) {
  bytes += encode(Digest::of(bytes));
  return write(path, bytes);
}

bool Store::write(const std::string& path, std::string_view bytes) {
  return put(path, bytes.size(), [&](const AtomicFile& file) { file.write(bytes, file_mode()); });
}

bool Store::put(const std::string& path, std::uint64_t size,
                const std::function<void(const AtomicFile&)>& fill) {
  const std::uint64_t old_size = size_of_file(path);
  try {
    AtomicFile file(path);
    fill(file);
    file.commit();
  } catch (const Error& error) {
    if (!warned_.exchange(true) && settings_.warn) {
      settings_.warn(std::string("results are not being cached: ") + error.what());
    }
    return false;
  }
  growth_ += static_cast<std::int64_t>(size) - static_cast<std::int64_t>(old_size);
  return true;
}

}  // namespace kiln
