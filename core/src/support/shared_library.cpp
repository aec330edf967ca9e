#include "support/shared_library.h"

#include <dlfcn.h>
#include <link.h>

#include <boost/dll/shared_library.hpp>

#include "kiln/error.h"
#include "support/file.h"
#include "support/fork.h"
#include "support/text.h"

namespace kiln {
namespace {

std::string loaded_as() {
  static const char marker = 0;
  Dl_info symbol{};
  void* module = nullptr;
  ::dladdr1(&marker, &symbol, &module, RTLD_DL_LINKMAP);
  // The loader leaves the main program unnamed.
  const std::string name = static_cast<const link_map*>(module)->l_name;
  return absolute_path(name.empty() ? "/proc/self/exe" : name);
}

const link_map& map_of(const std::shared_ptr<void>& library) {
  link_map* map = nullptr;
  ::dlinfo(static_cast<const boost::dll::shared_library*>(library.get())->native(), RTLD_DI_LINKMAP, &map);
  return *map;
}

/// Taken at load time: the name may be relative, and the host may change its working folder.
const std::string kLoadedAs = loaded_as();

}  // namespace

SharedLibrary::SharedLibrary(const std::string& file, Unload unload) {
  namespace mode = boost::dll::load_mode;
  const auto keep = static_cast<mode::type>(unload == Unload::never ? RTLD_NODELETE : 0);
  // A child that is forked while the loader is at work cannot use it.
  const ForkGuard loading;
  boost::dll::fs::error_code failure;
  library_ = {new boost::dll::shared_library(
                  file, mode::rtld_now | mode::rtld_local | mode::search_system_folders | keep, failure),
              [](const boost::dll::shared_library* library) {
                const ForkGuard unloading;
                delete library;
              }};
  if (!failure) return;
  // Boost gives one code for every cause.
  const char* cause = ::dlerror();
  throw Error(ErrorKind::io, cause != nullptr ? cause : "cannot load " + file);
}

void* SharedLibrary::find(const std::string& name) const {
  const auto& library = *static_cast<const boost::dll::shared_library*>(library_.get());
  const ForkGuard guard;
  return library.has(name) ? &library.get<char>(name) : nullptr;
}

std::string SharedLibrary::soname() const {
  const link_map& map = map_of(library_);
  const char* names = nullptr;
  std::optional<std::size_t> place;
  for (const ElfW(Dyn)* entry = map.l_ld; entry->d_tag != DT_NULL; ++entry) {
    // NOLINTNEXTLINE(performance-no-int-to-ptr): the loader has put the table's address there.
    if (entry->d_tag == DT_STRTAB) names = reinterpret_cast<const char*>(entry->d_un.d_ptr);
    if (entry->d_tag == DT_SONAME) place = entry->d_un.d_val;
  }
  return names != nullptr && place ? names + *place : "";
}

std::string SharedLibrary::mapped_file() const {
  const auto address = reinterpret_cast<std::uintptr_t>(map_of(library_).l_ld);
  const std::string maps = read_file("/proc/self/maps");
  for (const std::string_view line : split(maps, "\n")) {
    char* end = nullptr;
    const bool holds_it =
        std::strtoull(line.data(), &end, 16) <= address && address < std::strtoull(end + 1, nullptr, 16);
    if (holds_it && contains(line, "/")) return std::string(line.substr(line.find('/')));
  }
  return {};
}

std::string own_binary() {
  return real_path(kLoadedAs);
}

}  // namespace kiln
