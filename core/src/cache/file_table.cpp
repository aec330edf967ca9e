#include "cache/file_table.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <array>
#include <cerrno>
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

/// The first release digested a folder's names otherwise, and may share this cache.
Digest name_of_folder(std::string_view folder) {
  return Digest::of("identities 2 " + std::string(folder));
}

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

/// kiln's own temporary files come and go, and do not count.
Digest digest_of_names(const std::string& folder) {
  Digest listing = Digest::of("names");
  for (const std::string& entry : entries_in(folder)) {
    if (!is_temporary(name_of(entry))) add_name(listing, name_of(entry));
  }
  return listing;
}

}  // namespace

FileKind kind_of(mode_t mode) {
  if (S_ISREG(mode)) return (mode & 0111) != 0 ? FileKind::program : FileKind::file;
  return S_ISDIR(mode) ? FileKind::folder : FileKind::other;
}

void add_name(Digest& listing, std::string_view name) {
  const Digest digest = Digest::of(name);
  listing = {listing.low + digest.low, listing.high + digest.high};
}

void remove_name(Digest& listing, std::string_view name) {
  const Digest digest = Digest::of(name);
  listing = {listing.low - digest.low, listing.high - digest.high};
}

FileTime file_time_after(std::chrono::system_clock::time_point instant) {
  const FileTime earliest = std::chrono::nanoseconds(instant.time_since_epoch()).count();
  constexpr int kMostNaps = 20;  // The clock may have been set back.
  for (int naps = 0; file_clock() <= earliest && naps < kMostNaps; ++naps) {
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
  return file_clock();
}

void FileTable::examine(int folder, const char* name, Known& known) {
  struct stat own {};
  struct stat status {};
  FileState state;
  Digest identity;
  if (::fstatat(folder, name, &own, AT_SYMLINK_NOFOLLOW) == 0) {
    state.is_link = S_ISLNK(own.st_mode);
    status = own;
    if (!state.is_link || ::fstatat(folder, name, &status, 0) == 0) {
      identity = identity_of(status);
      state = {{},
               kind_of(status.st_mode),
               state.is_link,
               std::max(latest_change(own), latest_change(status)),
               nanoseconds(status.st_mtim),
               status.st_dev,
               status.st_ino,
               status.st_size};
    }
  }
  if (state.kind == FileKind::absent && errno != ENOENT && errno != ENOTDIR)
    state.kind = FileKind::unreachable;
  if (known.state) {
    // Renaming a folder swaps a file without touching its times.
    state.changed = std::max(
        {state.changed, known.state->changed, identity != known.present_identity ? file_clock() - 1 : 0});
  }
  known.is_hashed = false;
  known.present_identity = identity;
  known.state = state;
}

/// Returns whether there is something new to remember.
bool FileTable::hash(const std::string& path, Known& known) {
  known.is_hashed = true;
  if (known.is_stable && known.identity == known.present_identity) return false;
  const FileTime now = file_clock();
  FileState& state = *known.state;
  known.identity = known.present_identity;
  known.digest = state.is_file()                  ? Digest::of_file(path)
                 : state.kind == FileKind::folder ? digest_of_names(path)
                                                  : Digest();
  // An edit since it was examined shows as a later change.
  struct stat status {};
  const bool is_same =
      known.digest && ::stat(path.c_str(), &status) == 0 && identity_of(status) == known.identity;
  if (known.digest && !is_same) state.changed = std::max(state.changed, file_clock());
  known.is_stable = is_same && latest_change(status) < now;
  return known.is_stable;
}

void FileTable::load(std::string_view name, Folder& folder) const {
  folder.loaded = true;
  if (store_ == nullptr) return;
  auto remembered = store_->load<std::vector<Remembered>>(Store::Area::identities, name_of_folder(name));
  if (!remembered) return;
  folder.files.reserve(folder.files.size() + remembered->size());
  for (Remembered& file : *remembered) {
    Known& known = folder.files[std::move(file.name)];
    known.identity = file.identity;
    known.digest = file.digest;
    known.is_stable = true;
  }
}

FileTable::Folder& FileTable::folder_named(const std::string& name) {
  const std::lock_guard lock(mutex_);
  return folders_[name];
}

FileTable::InFolder::InFolder(FileTable& table, std::string folder)
    : table_(table), path_(std::move(folder)), folder_(table.folder_named(path_)), lock_(folder_.mutex) {}

FileState FileTable::InFolder::look(std::string_view name, Age age, Depth depth) {
  if (depth == Depth::contents && !folder_.loaded) table_.load(path_, folder_);
  Known& known = folder_.files[name_ = name];
  if (!known.state || age == Age::now) {
    // Compilers' include paths are long, and are then walked only once.
    if (++looks_ == 3) opened_ = Fd::open(path_, O_PATH | O_DIRECTORY);
    opened_ && !name.empty() ? examine(opened_.get(), name_.c_str(), known)
                             : examine(AT_FDCWD, join_path(path_, name).c_str(), known);
  }
  FileState state = *known.state;
  if (depth == Depth::status) return state;
  if (!known.is_hashed) folder_.changed |= hash(join_path(path_, name), known);
  state.changed = known.state->changed;
  state.digest = known.digest;
  return state;
}

FileState FileTable::look(std::string_view path, Age age, Depth depth) {
  return InFolder(*this, std::string(parent_of(path))).look(name_of(path), age, depth);
}

std::string FileTable::real_path(std::string_view path, Age age) {
  const std::string_view name = name_of(path);
  if (age == Age::now || name.empty() || name == "." || name == ".." ||
      look(path, age, Depth::status).is_link)
    return kiln::real_path(std::string(path));
  const std::string folder(parent_of(path));
  return join_path(real_folders_.get(folder, [&] { return kiln::real_path(folder); }), name);
}

void FileTable::save() {
  if (store_ == nullptr) return;
  const std::lock_guard table_lock(mutex_);
  for (auto& [name, folder] : folders_) {
    const std::lock_guard lock(folder.mutex);
    if (!std::exchange(folder.changed, false)) continue;
    std::vector<Remembered> remembered;
    for (const auto& [file, known] : folder.files) {
      if (known.is_stable) remembered.push_back({file, known.identity, known.digest});
    }
    store_->save(Store::Area::identities, name_of_folder(name), remembered);
  }
}

}  // namespace kiln
