#include "support/install.h"

#include <algorithm>

#include "support/file.h"
#include "support/fork.h"
#include "support/shared_library.h"
#include "support/text.h"

namespace kiln {

std::string installed(std::string_view name) {
  const ForkGuard guard;  // A static is made under a lock.
  // This code is in bin/kiln or in lib/libkiln.so.
  static const std::string prefix(parent_of(parent_of(own_binary())));
#ifdef KILN_WHEEL
  // A wheel has its programs in ROOT/bin, and the rest of an install below ROOT/libexec/kiln.
  static const bool is_library = name_of(parent_of(own_binary())) == "lib";
  static const std::string root(is_library ? parent_of(parent_of(prefix)) : prefix);
  return join_path(starts_with(name, "bin/") ? root : join_path(root, "libexec/kiln"), name);
#else
  return join_path(prefix, name);
#endif
}

std::vector<std::string> search_path(const Environment& environment, std::string_view variable,
                                     std::string_view own_folder) {
  std::vector<std::string> folders;
  for (const std::string_view folder : split(environment[variable], ":"))
    folders.push_back(absolute_path(std::string(folder)));
  folders.push_back(installed(own_folder));
  return folders;
}

std::string certificates_for_bundled_tls(const Environment& environment) {
  if (!is_folder(installed("lib/vendored"))) return {};
  if (!environment["SSL_CERT_FILE"].empty()) return environment["SSL_CERT_FILE"];
  // Debian's place, that of Red Hat and openEuler, SUSE's, and a common link.
  for (const char* file : {"/etc/ssl/certs/ca-certificates.crt", "/etc/pki/tls/certs/ca-bundle.crt",
                           "/etc/ssl/ca-bundle.pem", "/etc/ssl/cert.pem"}) {
    if (is_file(file)) return file;
  }
  return {};
}

std::vector<std::string> files_in(const std::string& folder, std::string_view pattern) {
  std::vector<std::string> files;
  for (std::string& file : entries_in(folder)) {
    const std::string name = lower(name_of(file));
    if (name[0] != '.' && matches(pattern, name)) files.push_back(std::move(file));
  }
  std::sort(files.begin(), files.end());
  return files;
}

}  // namespace kiln
