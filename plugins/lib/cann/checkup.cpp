// What `kiln doctor` says of a CANN install.

#include <filesystem>

#include "cann/binary.h"
#include "util/text.h"

namespace kiln::cann {
namespace {

namespace fs = std::filesystem;
using Level = Finding::Level;

/// A folder such as ascend-toolkit/latest is made of links into the install that it stands for.
bool is_same_install(const Toolkit& a, const Toolkit& b) {
  std::error_code ignored;
  for (const char* part : {"", "/compiler"}) {
    if (fs::equivalent(a.root() + part, b.root() + part, ignored)) return true;
  }
  return fs::equivalent(a.host_folder(), b.host_folder(), ignored);
}

/// "CANN 8.1.RC1 at /path" if `path` lies in an install other than `chosen`; else empty.
std::string other_install_at(const std::string& path, const Toolkit& chosen) {
  const std::optional<Toolkit> other = Toolkit::around(path);
  if (!other || is_same_install(*other, chosen)) return {};
  return "CANN " + (other->version().empty() ? "" : other->version() + " ") + "at " + other->root();
}

void find_mixed_environment(const Toolkit& toolkit, const Environment& environment,
                            std::vector<Finding>& findings) {
  const auto report = [&](const std::string& what, const std::string& path) {
    const std::string other = other_install_at(path, toolkit);
    if (other.empty()) return false;
    findings.push_back({Level::warning,
                        "mixed installs: " + what + " " + other + ", not to the toolkit in use",
                        "start a new shell, and source only the set_env.sh of " + toolkit.root()});
    return true;
  };
  for (const std::string compiler : {"bisheng", "ccec"}) {
    const std::optional<std::string> program = environment.find_program(compiler);
    if (program && report("the " + compiler + " on PATH belongs to", *program)) break;
  }
  for (const std::string variable : {"ASCEND_TOOLKIT_HOME", "ASCEND_OPP_PATH", "ASCEND_AICPU_PATH",
                                     "LD_LIBRARY_PATH", "CPATH", "CPLUS_INCLUDE_PATH"}) {
    for (const std::string& path : util::split(environment[variable], ':')) {
      if (report(variable + " leads to", path)) break;
    }
  }
}

void find_mixed_parts(const Toolkit& toolkit, std::vector<Finding>& findings) {
  const std::string compiler = toolkit.compiler_version();
  // The parts of one release may end differently, as in 8.5.0 and 8.5.0-beta.1.
  const auto stem = [](const std::string& version) { return version.substr(0, version.find('-')); };
  if (boost::starts_with(stem(toolkit.version()), stem(compiler))) return;
  findings.push_back({Level::warning,
                      "mixed installs: " + toolkit.root() + " is CANN " + toolkit.version() +
                          ", but its compiler/version.info says " + compiler,
                      "install one release into an empty folder"});
}

void find_missing_stubs(const Target& target, std::vector<Finding>& findings) {
  if (!target.chip.has("sanitizer") || target.release_needed_for("sanitizer")) return;
  std::vector<std::string> missing;
  for (const std::string& name : target.chip.values["sanitizer_stubs"].texts()) {
    if (!target.toolkit.file(name)) missing.push_back(name);
  }
  if (missing.empty()) return;
  findings.push_back({Level::warning,
                      "the sanitizer cannot be used, as the toolkit lacks " + boost::join(missing, " and "),
                      "install the toolkit's mssanitizer; other builds do not need it"});
}

}  // namespace

std::vector<Finding> CannToolchain::examine() const {
  std::vector<Finding> findings;
  find_mixed_environment(target_.toolkit, target_.environment, findings);
  find_mixed_parts(target_.toolkit, findings);
  if (const std::string& note = target_.release.note(); !note.empty()) {
    findings.push_back({Level::warning,
                        "the toolkit's version is '" + target_.toolkit.version() + "'; " + note,
                        "if a trial fails, look for a newer kiln, or change the flags with a profile"});
  }
  find_missing_stubs(target_, findings);
  return findings;
}

}  // namespace kiln::cann
