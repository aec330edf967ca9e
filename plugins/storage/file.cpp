// A shared cache in a folder, such as one on NFS.

#include <algorithm>
#include <cerrno>
#include <filesystem>
#include <fstream>
#include <random>

#include "kiln/remote_storage.h"

namespace kiln::storage {
namespace {

namespace fs = std::filesystem;
using Progress = RemoteStorage::Progress;

constexpr std::size_t kChunk = 64 << 10;

[[noreturn]] void fail(const std::string& action, const fs::path& path, int error = errno) {
  throw Error(ErrorKind::io,
              "cannot " + action + " " + path.string() + ": " + std::generic_category().message(error));
}

std::optional<std::string> read(const fs::path& path, std::size_t max_size, const Progress& progress) {
  std::ifstream file(path, std::ios::binary);
  if (!file && errno != ENOENT) fail("read", path);
  // That a file is absent is an answer too.
  if (!progress(path.native().size())) fail("read", path, ECANCELED);
  if (!file) return std::nullopt;
  std::string bytes;
  while (file) {
    const std::size_t size = bytes.size();
    bytes.resize(size + kChunk);
    const auto count = static_cast<std::size_t>(file.read(&bytes[size], kChunk).gcount());
    bytes.resize(size + count);
    if (bytes.size() > max_size) fail("read", path, EFBIG);
    if (!progress(count)) fail("read", path, ECANCELED);
  }
  if (!file.eof()) fail("read", path);
  bytes.shrink_to_fit();
  return bytes;
}

void write(const fs::path& path, std::string_view bytes, const Progress& progress) {
  std::ofstream file(path, std::ios::binary);
  while (file && !bytes.empty()) {
    const std::size_t count = std::min(bytes.size(), kChunk);
    file.write(bytes.data(), static_cast<std::streamsize>(count));
    bytes.remove_prefix(count);
    if (!progress(count)) fail("write", path, ECANCELED);
  }
  if (file) file.close();
  if (!file) fail("write", path);
}

class FolderConnection final : public RemoteStorage::Connection {
 public:
  explicit FolderConnection(fs::path folder) : folder_(std::move(folder)) {}

  std::vector<std::optional<std::string>> get(const std::vector<std::string>& names, std::size_t max_size,
                                              const Progress& progress) override {
    std::vector<std::optional<std::string>> answers;
    answers.reserve(names.size());
    for (const std::string& name : names) answers.push_back(read(folder_ / name, max_size, progress));
    return answers;
  }

  void put(const std::vector<RemoteStorage::Object>& objects, const Progress& progress) override {
    for (const auto& [name, bytes] : objects) {
      const fs::path path = folder_ / name;
      std::error_code error;
      fs::create_directories(path.parent_path(), error);
      if (error) fail("create", path.parent_path(), error.value());
      // Readers on other machines see the whole file or none of it.
      const fs::path temporary = path.string() + ".tmp-" + std::to_string(std::random_device()());
      try {
        write(temporary, bytes, progress);
        fs::rename(temporary, path, error);
        if (error) fail("write", path, error.value());
      } catch (const Error&) {
        fs::remove(temporary, error);
        throw;
      }
    }
  }

 private:
  fs::path folder_;
};

class FolderStorage final : public RemoteStorage {
 public:
  std::unique_ptr<Connection> open(const Address& address) const override {
    return std::make_unique<FolderConnection>(address.location);
  }
};

}  // namespace
}  // namespace kiln::storage

KILN_PLUGIN(RemoteStorage, kiln::storage::FolderStorage);
