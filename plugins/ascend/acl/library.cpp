#include "ascend/acl/library.h"

#include "kiln/error.h"

namespace kiln::acl {
namespace {

static_assert(sizeof(LoadOption) == 20 && sizeof(LoadOptions) == 16 && sizeof(Placeholder) == 8);
static_assert(sizeof(LaunchAttribute) == 20 && sizeof(LaunchConfig) == 16);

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

// The vendor is moving these calls out of libascendcl.
Library::Library(const Environment& environment)
    : installed_({"libacl_rt.so", "libascendcl.so"}, environment) {
  installed_.require("the ACL library");
}

void* Library::find(const char* name) const {
  return installed_.library.find(name);
}

std::string Library::ask(const char* name) const {
  const auto function = reinterpret_cast<const char* (*)()>(find(name));
  const char* answer = function != nullptr ? function() : nullptr;
  return answer != nullptr ? answer : "";
}

void Library::fail_missing(const char* name) const {
  throw Error(ErrorKind::toolchain, installed_.file + " has no " + name + "; this needs a newer CANN");
}

void Library::fail(const char* name, int status) const {
  const std::string detail = ask("aclGetRecentErrMsg");
  throw Error(ErrorKind::io, std::string(name) + " returned " + std::to_string(status) + meaning_of(status) +
                                 (detail.empty() ? "" : ": " + detail));
}

}  // namespace kiln::acl
