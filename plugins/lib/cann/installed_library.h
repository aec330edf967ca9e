#pragma once

#include <dlfcn.h>

#include <string>
#include <utility>
#include <vector>

#include "kiln/environment.h"
#include "kiln/error.h"
#include "util/shared_library.h"

namespace kiln::cann {

/// One of the toolkit's libraries: the one that the process has, else the toolkit's, else the loader's.
/// It is never unloaded.
struct InstalledLibrary {
  /// `names` are those that it has in different releases, the best first.
  InstalledLibrary(const std::vector<std::string>& names, const Environment& environment) {
    const std::string& toolkit = environment["ASCEND_HOME_PATH"];
    std::vector<std::pair<std::string, int>> places = {{"", RTLD_NOLOAD}, {"", 0}};
    if (!toolkit.empty()) places.insert(places.begin() + 1, {toolkit + "/lib64/", 0});
    for (const auto& [folder, flags] : places) {
      for (const std::string& name : names) {
        file = folder + name;
        library = util::SharedLibrary(file, flags | RTLD_NODELETE);
        if (library) return;
        if (flags == 0) causes.append("\nnote: ").append(library.error());
      }
    }
  }

  /// Throws unless it was found. `what` names it for the user.
  void require(const std::string& what) const {
    if (!library)
      throw Error(ErrorKind::toolchain, "cannot open " + what + "; source the toolkit's set_env.sh" + causes);
  }

  /// Null if the library or the function is missing.
  template <typename Function>
  Function* find(const std::string& name) const {
    return library ? reinterpret_cast<Function*>(library.find(name)) : nullptr;
  }

  std::string file;
  util::SharedLibrary library;
  std::string causes;  ///< The loader's words for each place that failed.
};

}  // namespace kiln::cann
