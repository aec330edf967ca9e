#pragma once

#include <mutex>
#include <string>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "cache/remote/link.h"

namespace kiln {

/// An Entry as a shared cache holds it. It names no file to write: outputs are known by their position.
struct SharedEntry {
  Entry entry;
  std::vector<std::string> hashes;  ///< The SHA-256 of each of `blobs_of(entry)`.
  std::uint64_t peak_memory = 0;

  template <typename Self, typename Io>
  static void fields(Self& self, Io& io) {
    io(self.entry, self.hashes, self.peak_memory);
  }
};

/// All the results under one key, newest first.
using SharedManifest = std::vector<SharedEntry>;

/// The format of a shared cache, and what one run moves between it and the local Store.
/// Whatever is read is checked first, and what is damaged reads as absent. Thread-safe.
class RemoteStore {
 public:
  /// Objects in another format have other names, so releases can share a server.
  /// The format includes the fields of Entry and Footprint.
  static constexpr std::string_view kFormat = "kiln/v1";
  static constexpr std::size_t kMaxManifestSize = std::size_t{16} << 20;
  static constexpr std::size_t kMaxBlobSize = std::size_t{256} << 20;

  RemoteStore(RemoteServer& server, Store& local, Cancellation cancellation)
      : link_(server, local, std::move(cancellation)), local_(local) {}

  bool usable() { return link_.can_read(); }

  /// The manifest under the key of each description, in one request.
  std::vector<SharedManifest> load(const std::vector<std::string>& descriptions);
  /// Whether a manifest that was loaded names `blob`.
  bool knows(const Digest& blob);
  /// Copies into the local store, in one request, those of `blobs` that it knows and has not tried before.
  void download(const std::vector<Digest>& blobs);
  /// Shares an entry of the local store, with its blobs.
  void upload(const std::string& description, const Entry& entry, std::uint64_t peak_memory);

 private:
  std::string manifest_name(const std::string& description) const;
  std::string checksum(const std::string& name, std::string_view body) const;
  std::optional<SharedManifest> unpack(const std::string& name, std::string_view packed) const;
  std::optional<std::vector<std::string>> upload_blobs(const Entry& entry);

  RemoteLink link_;
  Store& local_;
  std::mutex download_mutex_;  ///< Held through a download, for those who need the same blob.
  std::unordered_set<Digest> tried_;
  std::mutex mutex_;
  std::unordered_map<Digest, std::string> hashes_;  ///< From the manifests that were loaded.
  std::unordered_map<Digest, std::string> uploaded_;
};

}  // namespace kiln
