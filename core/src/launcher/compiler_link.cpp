#include "launcher/compiler_link.h"

#include <algorithm>

#include "cache/footprint.h"
#include "launcher/dialect.h"
#include "support/file.h"
#include "support/shared_library.h"
#include "support/text.h"

namespace kiln {
namespace {

bool is_a_launchers_own(std::string_view name) {
  return contains(name, "kiln") || ends_with(name, "ccache");
}

}  // namespace

bool is_compiler_name(std::string_view name) {
  if (is_a_launchers_own(name)) return false;
  const auto patterns = {"*cc", "*cxx", "*gcc*", "*++*", "*clang*", "c89", "c99"};
  return std::any_of(patterns.begin(), patterns.end(), [&](const char* p) { return matches(p, name); }) ||
         is_compiler_of_a_dialect(name, Environment::current());
}

bool is_link_to_a_launcher(const std::string& program) {
  if (is_a_launchers_own(name_of(program))) return false;
  if (is_same_file(program, own_binary())) return true;
  if (!is_link(program)) return false;
  const std::string real = real_path(program);
  return name_of(real) == "kiln" || name_of(real) == "kiln-ccache" || name_of(real) == "ccache";
}

std::string compiler_behind(const std::string& link, const Environment& environment) {
  const std::string name(name_of(link));
  for (const std::string& folder : path_folders(environment)) {
    const std::optional<std::string> found =
        environment.find_program(join_path(folder.empty() ? "." : folder, name));
    if (found && !is_link_to_a_launcher(*found)) return *found;
  }
  throw Error(ErrorKind::configuration, "'" + link + "' is a link to a launcher, and PATH has no other " +
                                            name + "; add the compiler's folder to PATH");
}

}  // namespace kiln
