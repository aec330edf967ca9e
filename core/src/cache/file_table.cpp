#include "cache/file_table.h"

#include <dirent.h>
#include <fcntl.h>
#include <sys/stat.h>

#include <array>
#include <ctime>
#include <thread>

#include "support/text.h"

namespace kiln {
namespace {

constexpr FileTime kSecond = 1'000'000'000;

struct Remembered {
  std::string name;
  Digest identity;
  Digest digest;

  template <typename Self, typename Io>
  static void fields(Self& self, Io& io) {
    io(self.name, self.identity, self.digest);
  }
};

FileTime nanoseconds(const timespec& time) {
  return time.tv_sec * kSecond + time.tv_nsec;
}

FileTime file_clock() {
  timespec now{};
  ::clock_gettime(CLOCK_REALTIME_COARSE, &now);
  return nanoseconds(now);
}

/// The status change time cannot be set back by hand. A whole number of seconds may have been rounded down.
FileTime latest_change(const struct stat& status) {
  return nanoseconds(status.st_ctim) + (status.st_ctim.tv_nsec == 0 ? 2 * kSecond : 0);
}

Digest identity_of(const struct stat& status) {
  const std::array<std::int64_t, 5> parts = {static_cast<std::int64_t>(status.st_dev),
                                             static_cast<std::int64_t>(status.st_ino), status.st_size,
                                             nanoseconds(status.st_mtim), nanoseconds(status.st_ctim)};
  return Digest::of({reinterpret_cast<const char*>(parts.data()), sizeof parts});
}

std::shared_ptr<const Listing> read_listing(const std::string& folder) {
  auto listing = std::make_shared<Listing>();
  DIR* stream = ::opendir(folder.c_str());
  if (stream == nullptr) return listing;
  while (const dirent* entry = ::readdir(stream)) {
    const std::string_view name = entry->d_name;
    // A sum does not depend on the order, which differs between copies of a folder.
    const Digest digest = Digest::of(name);
    listing->digest.low += digest.low;
    listing->digest.high += digest.high;
    listing->has_precompiled_headers |= ends_with(name, ".gch") || ends_with(name, ".pch");
    listing->names.emplace(name);
  }
  ::closedir(stream);
  return listing;
}

}  // namespace

FileTime file_time_after(std::chrono::system_clock::time_point instant) {
  const FileTime earliest = std::chrono::nanoseconds(instant.time_since_epoch()).count();
  constexpr int kMostNaps = 20;  // The clock may have been set back.
  for (int naps = 0; file_clock() <= earliest && naps < kMostNaps; ++naps) {
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
  return file_clock();
}

/// Returns whether there is something new to remember.
bool FileTable::refresh(const std::string& path, Known& known, const Fd& folder) {
  const FileTime now = file_clock();
  struct stat status {};
  if (::fstatat(folder ? folder.get() : AT_FDCWD, folder ? name_of(path).data() : path.c_str(), &status, 0) !=
      0) {
    known = {{}, {}, false, true};
    return false;
  }
  const Digest identity = identity_of(status);
  const bool was_replaced = known.seen && known.identity != identity;
  // Renaming a folder or a link swaps a file without touching its times.
  known.state.changed = std::max({latest_change(status), known.state.changed, was_replaced ? now - 1 : 0});
  known.state.is_file = S_ISREG(status.st_mode);
  known.seen = true;
  if (known.settled && known.identity == identity) return false;

  known.identity = identity;
  known.listing = S_ISDIR(status.st_mode) ? read_listing(path) : nullptr;
  known.state.digest = known.listing ? known.listing->digest : Digest();
  if (known.state.is_file) known.state.digest = Digest::of_file(path);
  // An edit while it was being read shows as a later change.
  if (::stat(path.c_str(), &status) == 0)
    known.state.changed = std::max(known.state.changed, latest_change(status));
  known.settled = known.state.digest && identity_of(status) == identity && latest_change(status) < now;
  return known.settled;
}

void FileTable::load(std::string_view name, Folder& folder) const {
  folder.loaded = true;
  if (store_ == nullptr) return;
  auto remembered = store_->load<std::vector<Remembered>>(Store::Area::identities, Digest::of(name));
  if (!remembered) return;
  folder.files.reserve(remembered->size());
  for (Remembered& file : *remembered) {
    folder.files.emplace(std::move(file.name), Known{file.identity, {file.digest}, true});
  }
}

FileTable::Folder& FileTable::folder_named(const std::string& name) {
  const std::lock_guard lock(mutex_);
  return folders_[name];
}

FileTable::InFolder::InFolder(FileTable& table, std::string folder)
    : path_(std::move(folder)), folder_(table.folder_named(path_)), lock_(folder_.mutex) {
  if (!folder_.loaded) table.load(path_, folder_);
}

Digest FileTable::InFolder::digest_of(std::string_view name) {
  Known& known = folder_.files[name_ = name];
  if (known.seen) return known.state.digest;
  // Compilers' include paths are long, and are then walked only once.
  if (++looks_ == 3) opened_ = Fd::open(path_, O_PATH | O_DIRECTORY);
  folder_.changed |= refresh(join_path(path_, name), known, opened_);
  return known.state.digest;
}

template <typename Use>
auto FileTable::with_known(std::string_view path, Age age, Use use) {
  const std::string parent(parent_of(path));
  Folder& folder = folder_named(parent);

  const std::lock_guard lock(folder.mutex);
  if (!folder.loaded) load(parent, folder);
  Known& known = folder.files[std::string(name_of(path))];
  if (!known.seen || age == Age::now) folder.changed |= refresh(std::string(path), known);
  return use(known);
}

FileState FileTable::look(std::string_view path, Age age) {
  return with_known(path, age, [](const Known& known) { return known.state; });
}

std::shared_ptr<const Listing> FileTable::list(const std::string& folder, Age age) {
  return with_known(folder, age, [&](Known& known) {
    if (!known.listing) known.listing = read_listing(folder);
    return known.listing;
  });
}

void FileTable::save() {
  if (store_ == nullptr) return;
  const std::lock_guard table_lock(mutex_);
  for (auto& [name, folder] : folders_) {
    const std::lock_guard lock(folder.mutex);
    if (!std::exchange(folder.changed, false)) continue;
    std::vector<Remembered> remembered;
    for (const auto& [file, known] : folder.files) {
      if (known.settled) remembered.push_back({file, known.identity, known.state.digest});
    }
    store_->save(Store::Area::identities, Digest::of(name), remembered);
  }
}

}  // namespace kiln
