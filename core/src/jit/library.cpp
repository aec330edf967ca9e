#include "jit/library.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>

#include "kiln/error.h"
#include "support/file.h"
#include "support/text.h"

namespace kiln {
namespace {

Fd sealed_copy(std::string_view bytes) {
  Fd file(::memfd_create("kiln-kernel", MFD_CLOEXEC | MFD_ALLOW_SEALING));
  if (!file) throw_io_error("create", "a file in memory");
  while (!bytes.empty()) {
    const ssize_t count = TEMP_FAILURE_RETRY(::write(file.get(), bytes.data(), bytes.size()));
    if (count < 0) throw_io_error("write", "a file in memory");
    bytes.remove_prefix(static_cast<std::size_t>(count));
  }
  if (::fcntl(file.get(), F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_WRITE) != 0)
    throw_io_error("seal", "a file in memory");
  return file;
}

/// The loader answers a name that it has seen with the library that it already has, and descriptors are
/// reused. So the name also spells the file's inode in binary, in steps that lead nowhere: "/" and "./".
std::string unique_name(const Fd& file) {
  struct stat status {};
  if (::fstat(file.get(), &status) != 0) throw_io_error("examine", "a file in memory");
  // A debugger opens the name too, and "self" would be the debugger.
  std::string name = real_path("/proc/self/fd") + "/";
  for (ino_t bits = status.st_ino; bits != 0; bits >>= 1) name += (bits & 1) != 0 ? "./" : "/";
  return name + std::to_string(file.get());
}

}  // namespace

bool is_shared_library(std::string_view file) {
  return ends_with(file, ".so") || contains(name_of(file), ".so.");
}

std::optional<SharedLibrary> load_dependency(const std::string& file) {
  std::optional<SharedLibrary> library;
  try {
    library.emplace(file, SharedLibrary::Unload::when_unused);
  } catch (const Error&) {
    return std::nullopt;  // It may need the kernel's other libraries. If not, loading the kernel says why.
  }
  const std::string soname = library->soname();
  const std::string used =
      (soname.empty() ? *library : SharedLibrary(soname, SharedLibrary::Unload::when_unused)).mapped_file();
  if (used == library->mapped_file() && !ends_with(used, " (deleted)")) return library;
  throw Error(ErrorKind::link, "this process has already loaded " + used +
                                   ", which the loader would use in place of " + file +
                                   "; give the library another name and SONAME, or link it statically");
}

std::shared_ptr<SharedLibrary> load_library(std::string_view bytes) {
  const Fd file = sealed_copy(bytes);
  const std::string name = unique_name(file);
  try {
    return std::make_shared<SharedLibrary>(name, SharedLibrary::Unload::when_unused);
  } catch (const Error& error) {
    std::string cause = error.what();
    if (starts_with(cause, name + ": ")) cause.erase(0, name.size() + 2);
    throw Error(ErrorKind::link, "the library does not load: " + cause, cause, {});
  }
}

}  // namespace kiln
