#include "ascend/acl/library.h"

#include <dlfcn.h>

#include <utility>
#include <vector>

#include "kiln/error.h"

namespace kiln::acl {
namespace {

static_assert(sizeof(LoadOption) == 20 && sizeof(LoadOptions) == 16 && sizeof(Placeholder) == 8);

const char* meaning_of(int status) {
  switch (status) {
    case 107000:
      return " (bad parameter)";
    case 107002:
      return " (this thread has no context; call aclrtSetDevice first)";
    case 107017:
      return " (bad handle)";
    case 207000:
      return " (not supported on this device)";
    case 507027:
      return " (no such kernel)";
    default:
      return "";
  }
}

}  // namespace

Library::Library(const Environment& environment) {
  // The vendor is moving these calls out of libascendcl.
  const std::vector<std::string> names = {"libacl_rt.so", "libascendcl.so"};
  const std::string& toolkit = environment["ASCEND_HOME_PATH"];
  std::vector<std::pair<std::string, int>> places = {{"", RTLD_NOLOAD}, {"", 0}};
  if (!toolkit.empty()) places.insert(places.begin() + 1, {toolkit + "/lib64/", 0});
  std::string causes;
  for (const auto& [folder, flags] : places) {
    for (const std::string& name : names) {
      file_ = folder + name;
      library_ = util::SharedLibrary(file_, flags | RTLD_NODELETE);
      if (library_) return;
      if (flags == 0) causes.append("\nnote: ").append(library_.error());
    }
  }
  throw Error(ErrorKind::toolchain, "cannot open the ACL library; source the toolkit's set_env.sh" + causes);
}

void* Library::find(const char* name) const {
  return library_.find(name);
}

std::string Library::ask(const char* name) const {
  const auto function = reinterpret_cast<const char* (*)()>(find(name));
  const char* answer = function != nullptr ? function() : nullptr;
  return answer != nullptr ? answer : "";
}

void Library::fail_missing(const char* name) const {
  throw Error(ErrorKind::toolchain, file_ + " has no " + name + "; this needs a newer CANN");
}

void Library::fail(const char* name, int status) const {
  const std::string detail = ask("aclGetRecentErrMsg");
  throw Error(ErrorKind::io, std::string(name) + " returned " + std::to_string(status) + meaning_of(status) +
                                 (detail.empty() ? "" : ": " + detail));
}

}  // namespace kiln::acl
