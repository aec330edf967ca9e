#include "cache/remote/store.h"

#include <algorithm>

namespace kiln {
namespace {

constexpr std::size_t kHashLength = 64;

std::vector<Digest> blobs_of(const Entry& entry) {
  std::vector<Digest> blobs;
  if (entry.footprint) blobs.push_back(entry.footprint);
  for (const Entry::Output& output : entry.outputs) blobs.push_back(output.blob);
  return blobs;
}

/// Two digits give 256 subfolders, where the server has folders.
std::string object_name(std::string_view area, const std::string& hash) {
  return join_path(join_path(RemoteStore::kFormat, area), hash.substr(0, 2) + "/" + hash);
}

/// A hash becomes part of a path or a URL, so it must be nothing else.
bool is_hash(const std::string& text) {
  return text.size() == kHashLength && text.find_first_not_of("0123456789abcdef") == std::string::npos;
}

bool is_well_formed(const SharedEntry& shared) {
  return shared.hashes.size() == blobs_of(shared.entry).size() &&
         std::all_of(shared.hashes.begin(), shared.hashes.end(), is_hash);
}

/// What cannot be compressed grows a little.
constexpr std::size_t packed_limit(std::size_t size) {
  return size + size / 128;
}

}  // namespace

std::string RemoteStore::manifest_name(const std::string& description) const {
  return object_name("manifests", link_.codec().hash(description));
}

/// It covers the name, so that one key's manifest cannot pass for another's.
std::string RemoteStore::checksum(const std::string& name, std::string_view body) const {
  return link_.codec().hash(std::string(name).append(body));
}

std::optional<SharedManifest> RemoteStore::unpack(const std::string& name, std::string_view packed) const {
  const std::optional<std::string> bytes = link_.codec().decompress(packed, kMaxManifestSize);
  if (!bytes || bytes->size() < kHashLength) return std::nullopt;
  const std::string_view body = std::string_view(*bytes).substr(kHashLength);
  if (bytes->compare(0, kHashLength, checksum(name, body)) != 0) return std::nullopt;
  std::optional<SharedManifest> manifest = decode<SharedManifest>(body);
  if (manifest && !std::all_of(manifest->begin(), manifest->end(), is_well_formed)) return std::nullopt;
  return manifest;
}

std::vector<SharedManifest> RemoteStore::load(const std::vector<std::string>& descriptions) {
  std::vector<SharedManifest> manifests(descriptions.size());
  if (!usable()) return manifests;
  std::vector<std::string> names;
  names.reserve(descriptions.size());
  for (const std::string& description : descriptions) names.push_back(manifest_name(description));
  const auto answers = link_.get(names, packed_limit(kMaxManifestSize));
  for (std::size_t i = 0; i < names.size(); ++i) {
    if (!answers[i]) continue;
    std::optional<SharedManifest> manifest = unpack(names[i], *answers[i]);
    if (!manifest) {
      link_.report_damage(names[i]);
      continue;
    }
    const std::lock_guard lock(mutex_);
    for (const SharedEntry& shared : *manifest) {
      const std::vector<Digest> blobs = blobs_of(shared.entry);
      for (std::size_t b = 0; b < blobs.size(); ++b) hashes_.try_emplace(blobs[b], shared.hashes[b]);
    }
    manifests[i] = std::move(*manifest);
  }
  return manifests;
}

bool RemoteStore::knows(const Digest& blob) {
  const std::lock_guard lock(mutex_);
  return hashes_.count(blob) != 0;
}

void RemoteStore::download(const std::vector<Digest>& blobs) {
  const std::lock_guard download_lock(download_mutex_);
  std::vector<std::pair<Digest, std::string>> wanted;
  std::vector<std::string> names;
  for (const Digest& blob : blobs) {
    const std::lock_guard lock(mutex_);
    const auto known = hashes_.find(blob);
    if (known == hashes_.end() || !tried_.insert(blob).second) continue;
    wanted.emplace_back(*known);
    names.push_back(object_name("blobs", known->second));
  }
  const auto answers = link_.get(names, packed_limit(kMaxBlobSize));
  for (std::size_t i = 0; i < names.size(); ++i) {
    if (!answers[i]) continue;
    const auto& [digest, hash] = wanted[i];
    const std::optional<std::string> bytes = link_.codec().decompress(*answers[i], kMaxBlobSize);
    if (bytes && link_.codec().hash(*bytes) == hash && Digest::of(*bytes) == digest) {
      local_.write_blob(digest, *bytes);
    } else {
      link_.report_damage(names[i]);
    }
  }
}

/// Returns their hashes. A blob that the server claims to have is sent anyway, which mends a damaged one.
std::optional<std::vector<std::string>> RemoteStore::upload_blobs(const Entry& entry) {
  const std::vector<Digest> blobs = blobs_of(entry);
  std::vector<std::string> hashes;
  std::vector<RemoteStorage::Object> objects;
  for (const Digest& blob : blobs) {
    std::unique_lock lock(mutex_);
    if (const auto sent = uploaded_.find(blob); sent != uploaded_.end()) {
      hashes.push_back(sent->second);
      continue;
    }
    lock.unlock();
    const std::optional<std::string> bytes = local_.read_blob(blob);
    if (!bytes || bytes->size() > kMaxBlobSize) return std::nullopt;
    hashes.push_back(link_.codec().hash(*bytes));
    objects.push_back({object_name("blobs", hashes.back()), link_.codec().compress(*bytes)});
  }
  if (!link_.put(std::move(objects))) return std::nullopt;
  const std::lock_guard lock(mutex_);
  for (std::size_t i = 0; i < blobs.size(); ++i) uploaded_.try_emplace(blobs[i], hashes[i]);
  return hashes;
}

void RemoteStore::upload(const std::string& description, const Entry& entry, std::uint64_t peak_memory) {
  if (!link_.can_write()) return;
  // Blobs go first, so that no reader finds a manifest without them.
  std::optional<std::vector<std::string>> hashes = upload_blobs(entry);
  if (!hashes) return;

  // Of two writers at once, one may lose its entry. That costs a later miss, and spares the server locks.
  SharedManifest manifest = {{entry, std::move(*hashes), peak_memory}};
  std::vector<SharedManifest> stored = load({description});
  for (SharedEntry& old : stored.front()) {
    if (manifest.size() < Manifest::kMostEntries && !entry.supersedes(old.entry))
      manifest.push_back(std::move(old));
  }
  std::string body;
  while ((body = encode(manifest)).size() + kHashLength > kMaxManifestSize) manifest.pop_back();
  const std::string name = manifest_name(description);
  link_.put({{name, link_.codec().compress(checksum(name, body) + body)}});
}

}  // namespace kiln
