#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "kiln/environment.h"

namespace kiln {

/// The path of `name` in kiln's own install.
std::string installed(std::string_view name);

/// The folders of a search-path variable, then kiln's own `own_folder`, given relative to its install.
std::vector<std::string> search_path(const Environment& environment, std::string_view variable,
                                     std::string_view own_folder);

/// The system's file of trusted certificates, which the OpenSSL of a self-contained wheel cannot know. Empty
/// in other installs, and if there is none.
std::string certificates_for_bundled_tls(const Environment& environment);

/// The files in `folder` whose names match `pattern` in any letter case, sorted. Hidden files are left out.
std::vector<std::string> files_in(const std::string& folder, std::string_view pattern);

}  // namespace kiln
