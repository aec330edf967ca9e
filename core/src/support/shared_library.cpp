#include "support/shared_library.h"

#include <dlfcn.h>
#include <link.h>

#include <boost/dll/shared_library.hpp>

#include "kiln/error.h"
#include "support/filesystem.h"
#include "support/fork.h"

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

/// Taken at load time: the name may be relative, and the host may change its working folder.
const std::string kLoadedAs = loaded_as();

}  // namespace

SharedLibrary::SharedLibrary(const std::string& file, Unload unload) {
  namespace mode = boost::dll::load_mode;
  const auto keep = static_cast<mode::type>(unload == Unload::never ? RTLD_NODELETE : 0);
  // A child that is forked while the loader is at work cannot use it.
  const ForkGuard loading;
  boost::dll::fs::error_code failure;
  library_ = {new boost::dll::shared_library(file, mode::rtld_now | mode::rtld_local | keep, failure),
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

std::string own_binary() {
  return real_path(kLoadedAs);
}

}  // namespace kiln
