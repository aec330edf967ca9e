#include "util/shared_library.h"

#define BOOST_DLL_USE_STD_FS
#include <dlfcn.h>

#include <boost/dll/shared_library.hpp>

namespace kiln::util {

SharedLibrary::SharedLibrary(const std::string& file, int flags) {
  namespace mode = boost::dll::load_mode;
  std::error_code code;
  const auto library = std::make_shared<boost::dll::shared_library>(
      file, mode::rtld_now | mode::search_system_folders | static_cast<mode::type>(flags), code);
  // Boost gives one code for every cause.
  if (const char* cause = code ? ::dlerror() : nullptr) error_ = cause;
  library_ = library;
  handle_ = library->native();
}

void* SharedLibrary::find(const std::string& name) const {
  const auto& library = *static_cast<const boost::dll::shared_library*>(library_.get());
  return library.has(name) ? &library.get<char>(name) : nullptr;
}

}  // namespace kiln::util
