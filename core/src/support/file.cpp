#include "support/file.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstring>
#include <ctime>
#include <system_error>

#include "kiln/error.h"
#include "support/text.h"

namespace kiln {
namespace {

constexpr std::string_view kTemporaryStem = ".tmp-";

}  // namespace

Fd::~Fd() {
  if (fd_ >= 0) ::close(fd_);
}

Fd Fd::open(const std::string& path, int flags, mode_t mode) {
  return Fd(::open(path.c_str(), flags | O_CLOEXEC, mode));
}

std::optional<std::string> Fd::read_all() const {
  struct stat status {};
  if (fd_ < 0 || ::fstat(fd_, &status) != 0) return std::nullopt;
  // Files under /proc report no size, so the buffer must be able to grow.
  const auto known_size = static_cast<std::size_t>(status.st_size);
  std::string contents(known_size > 0 ? known_size + 1 : 4096, '\0');
  std::size_t size = 0;
  while (const ssize_t count = TEMP_FAILURE_RETRY(::read(fd_, &contents[size], contents.size() - size))) {
    if (count < 0) return std::nullopt;
    size += static_cast<std::size_t>(count);
    if (size == known_size) break;
    if (size == contents.size()) contents.resize(2 * size);
  }
  contents.resize(size);
  return contents;
}

std::pair<Fd, Fd> make_pipe(int flags) {
  std::array<int, 2> ends{};
  if (::pipe2(ends.data(), flags | O_CLOEXEC) != 0) throw_io_error("create", "a pipe");
  return {Fd(ends[0]), Fd(ends[1])};
}

bool try_lock_byte(const Fd& file, std::uint64_t offset) {
  struct flock range {};
  range.l_type = F_WRLCK;
  range.l_whence = SEEK_SET;
  range.l_start = static_cast<off_t>(offset);
  range.l_len = 1;
  return ::fcntl(file.get(), F_OFD_SETLK, &range) == 0 || (errno != EAGAIN && errno != EACCES);
}

void throw_io_error(std::string_view action, const std::string& path) {
  const std::string cause = std::generic_category().message(errno);
  throw Error(ErrorKind::io, "cannot " + std::string(action) + " " + path + ": " + cause);
}

std::optional<std::string> try_read_file(const std::string& path) {
  return Fd::open(path, O_RDONLY).read_all();
}

std::string read_file(const std::string& path) {
  std::optional<std::string> contents = try_read_file(path);
  if (!contents) throw_io_error("read", path);
  return std::move(*contents);
}

void touch(const std::string& path) {
  if (::utimensat(AT_FDCWD, path.c_str(), nullptr, 0) != 0) throw_io_error("touch", path);
}

std::chrono::system_clock::time_point modification_time(const std::string& path) {
  struct stat status {};
  ::stat(path.c_str(), &status);
  return std::chrono::system_clock::from_time_t(status.st_mtime) +
         std::chrono::nanoseconds(status.st_mtim.tv_nsec);
}

std::string magic_of(const std::string& file) {
  std::string magic(4, '\0');
  const ssize_t count = ::read(Fd::open(file, O_RDONLY).get(), magic.data(), magic.size());
  magic.resize(static_cast<std::size_t>(std::max<ssize_t>(0, count)));
  return magic;
}

/// string_view::rfind goes byte by byte, and footprints ask this of every path many times.
static std::size_t last_slash(std::string_view path) {
  const void* slash = path.empty() ? nullptr : ::memrchr(path.data(), '/', path.size());
  return slash == nullptr ? std::string_view::npos
                          : static_cast<std::size_t>(static_cast<const char*>(slash) - path.data());
}

std::string_view parent_of(std::string_view path) {
  const std::size_t slash = last_slash(path);
  return slash == std::string_view::npos ? std::string_view() : path.substr(0, slash == 0 ? 1 : slash);
}

std::string_view name_of(std::string_view path) {
  return path.substr(last_slash(path) + 1);
}

std::string_view extension_of(std::string_view path) {
  return name_of(path).substr(stem_of(path).size());
}

std::string_view stem_of(std::string_view path) {
  const std::string_view name = name_of(path);
  return name.rfind('.') == 0 ? name : name.substr(0, name.rfind('.'));
}

std::string join_path(std::string_view folder, std::string_view name) {
  std::string path;
  path.reserve(folder.size() + 1 + name.size());
  path.append(folder);
  if (!folder.empty() && !name.empty() && folder.back() != '/') path += '/';
  return path.append(name);
}

bool is_within(std::string_view path, std::string_view folder) {
  return starts_with(path, folder) &&
         (path.size() == folder.size() || path[folder.size()] == '/' || ends_with(folder, "/"));
}

std::string without_working_folder(std::string_view path) {
  return std::string(path.substr(starts_with(path, kWorkingFolder) ? kWorkingFolder.size() : 0));
}

void make_folders(const std::string& folder, mode_t mode) {
  if (folder.empty() || ::mkdir(folder.c_str(), mode) == 0 || errno == EEXIST) return;
  if (errno == ENOENT) {
    make_folders(std::string(parent_of(folder)), mode);
    if (::mkdir(folder.c_str(), mode) == 0 || errno == EEXIST) return;
  }
  throw_io_error("create", folder);
}

AtomicFile::AtomicFile(std::string path) : path_(std::move(path)) {
  // A process id is not unique among the containers and machines that share a folder.
  std::uint64_t unique = 0;
  if (::getentropy(&unique, sizeof unique) != 0) throw_io_error("name a temporary file for", path_);
  temporary_ = join_path(parent_of(path_), std::string(kTemporaryStem) + std::to_string(unique))
                   .append(extension_of(path_));
}

AtomicFile AtomicFile::in_place(std::string path) {
  AtomicFile file(std::move(path));
  file.temporary_ = file.path_;
  ::unlink(file.path_.c_str());
  return file;
}

AtomicFile::~AtomicFile() {
  if (!temporary_.empty()) ::unlink(temporary_.c_str());
}

void AtomicFile::write(std::string_view contents, mode_t mode) const {
  constexpr int kFlags = O_WRONLY | O_CREAT | O_EXCL;
  Fd file = Fd::open(temporary_, kFlags, mode);
  if (!file && errno == ENOENT) {
    const mode_t searchable = (mode & 0444) >> 2;
    make_folders(std::string(parent_of(path_)), mode | searchable);
    file = Fd::open(temporary_, kFlags, mode);
  }
  if (!file) throw_io_error("write", path_);
  while (!contents.empty()) {
    const ssize_t count = TEMP_FAILURE_RETRY(::write(file.get(), contents.data(), contents.size()));
    if (count < 0) throw_io_error("write", path_);
    contents.remove_prefix(static_cast<std::size_t>(count));
  }
  // NFS reports a full disk only when a descriptor is closed.
  if (::close(::fcntl(file.get(), F_DUPFD_CLOEXEC, 0)) != 0) throw_io_error("write", path_);
}

void AtomicFile::link(const std::string& source) const {
  if (::link(source.c_str(), temporary_.c_str()) != 0) write(read_file(source), 0600);
}

void AtomicFile::commit() {
  if (::rename(temporary_.c_str(), path_.c_str()) != 0) throw_io_error("write", path_);
  temporary_.clear();
}

void write_file(const std::string& path, std::string_view contents, mode_t mode) {
  AtomicFile file(path);
  file.write(contents, mode);
  file.commit();
}

std::string temporary_root(const Environment& environment) {
  return is_folder(environment["TMPDIR"]) ? environment["TMPDIR"] : "/tmp";
}

TemporaryFolder::TemporaryFolder(const std::string& parent, std::string_view stem)
    : path_(absolute_path(join_path(parent, stem)) + "XXXXXX") {
  if (::mkdtemp(path_.data()) == nullptr) throw_io_error("create", path_);
}

TemporaryFolder::~TemporaryFolder() {
  if (!is_kept_) remove_tree(path_);
}

/// Tools derive names of their own from one that they are given, as Clang does ".tmp-12-ab.o.tmp".
bool is_temporary(std::string_view name) {
  if (!starts_with(name, kTemporaryStem)) return false;
  const std::string_view rest = name.substr(kTemporaryStem.size());
  return starts_with(name, kTemporaryFolderStem) ||
         parse_number(rest.substr(0, rest.find_first_of(ends_with(name, ".tmp") ? ".-" : ".")));
}

void remove_abandoned_temporaries(const std::vector<std::string>& paths) {
  constexpr std::time_t kDay = 24 * 3600;
  for (const std::string& path : paths) {
    struct stat status {};
    if (is_temporary(name_of(path)) && ::lstat(path.c_str(), &status) == 0 &&
        status.st_mtime < std::time(nullptr) - kDay)
      remove_tree(path);
  }
}

}  // namespace kiln
