#include "cann/toolkit.h"

#include <sys/utsname.h>

#include <boost/algorithm/string/trim.hpp>
#include <filesystem>
#include <fstream>
#include <sstream>

#include "util/text.h"

namespace kiln::cann {
namespace {

namespace fs = std::filesystem;

bool is_there(const fs::path& path) {
  std::error_code ignored;
  return fs::exists(path, ignored);
}

/// This machine's folder, else another machine's, whose headers are the same. Empty if there is none.
std::string find_host_name(const fs::path& root) {
  utsname system{};
  ::uname(&system);
  for (const std::string machine : {static_cast<const char*>(system.machine), "x86_64", "aarch64"}) {
    if (is_there(root / (machine + "-linux"))) return machine + "-linux";
  }
  return {};
}

bool is_toolkit(const fs::path& root) {
  return !find_host_name(root).empty() || is_there(root / "compiler/version.info");
}

/// The value of a `name=value` line.
std::string read_field(const fs::path& file, const std::string& name) {
  std::ifstream lines(file);
  for (std::string line; std::getline(lines, line);) {
    const std::vector<std::string> sides = util::split(util::without_prefix(line, "\xef\xbb\xbf"), '=');
    if (sides.size() == 2 && same_key(sides[0], name))
      return boost::trim_copy_if(sides[1], boost::is_any_of("\""));
  }
  return {};
}

std::optional<fs::path> install_of(const fs::path& program) {
  std::error_code ignored;
  for (fs::path folder = fs::canonical(program, ignored).parent_path(); folder.has_relative_path();
       folder = folder.parent_path()) {
    if (is_toolkit(folder)) return folder;
  }
  return std::nullopt;
}

}  // namespace

std::optional<Version> read_version(const std::string& text) {
  Version version;
  char dot = 0;
  if (std::istringstream(text) >> version.first >> dot >> version.second && dot == '.') return version;
  return std::nullopt;
}

Toolkit Toolkit::find(const Environment& environment) {
  for (const std::string variable : {"ASCEND_HOME_PATH", "ASCEND_TOOLKIT_HOME"}) {
    const std::string& root = environment[variable];
    if (root.empty()) continue;
    if (is_toolkit(root)) return {root, "named by " + variable};
    throw Error(ErrorKind::toolchain,
                variable + " is '" + root +
                    "', which is no CANN toolkit: it holds neither a folder such as "
                    "x86_64-linux nor compiler/version.info; source the toolkit's set_env.sh");
  }
  for (const std::string compiler : {"bisheng", "ccec"}) {
    const auto program = environment.find_program(compiler);
    if (const auto root = program ? install_of(*program) : std::nullopt) {
      return {root->string(), "its " + compiler + " is first on PATH"};
    }
  }
  for (const char* root : {"/usr/local/Ascend/cann", "/usr/local/Ascend/ascend-toolkit/latest"}) {
    if (is_toolkit(root)) return {root, "the default place"};
  }
  throw Error(
      ErrorKind::toolchain,
      "no CANN toolkit was found through ASCEND_HOME_PATH, on PATH or below /usr/local/Ascend; install "
      "Huawei's toolkit and source its set_env.sh. The SoC 'host' needs none, but builds only plain C++");
}

std::optional<Toolkit> Toolkit::around(const std::string& path) {
  std::error_code ignored;
  const auto root = is_toolkit(path) ? fs::canonical(path, ignored) : install_of(path);
  if (!root) return std::nullopt;
  return Toolkit(root->string(), "");
}

Toolkit::Toolkit(const std::string& root, std::string reason)
    : root_((fs::absolute(root) / "").lexically_normal().parent_path().string()),
      reason_(std::move(reason)),
      host_name_(find_host_name(root_)),
      host_folder_(host_name_.empty() ? root_ : root_ + "/" + host_name_),
      version_(read_field(host_folder_ + "/ascend_toolkit_install.info", "version")) {
  if (version_.empty()) version_ = compiler_version();
}

std::string Toolkit::compiler_version() const {
  // Before 8.5, Version is an internal number. Since then, version_dir is just "cann".
  const std::string file = root_ + "/compiler/version.info";
  const std::string folder = read_field(file, "version_dir");
  return read_version(folder) ? folder : read_field(file, "Version");
}

std::string Toolkit::summary() const {
  return "CANN " + (version_.empty() ? "of unknown version" : version_) + " at " + root_ + " (" + reason_ +
         ")";
}

std::optional<Path> Toolkit::file(const std::string& name) const {
  if (boost::starts_with(name, "/"))
    return is_there(name) ? std::optional(Path{Root::none, name}) : std::nullopt;
  if (boost::starts_with(name, "${toolkit}/")) return file(name.substr(name.find('/') + 1));
  if (!is_there(root_ + "/" + name)) return std::nullopt;
  return Path{Root::toolkit, name};
}

bool Toolkit::has_host_folder(const std::string& name) const {
  return is_there(host_folder_ + "/" + name);
}

Path Toolkit::program(const std::string& name) const {
  const std::string usual = (fs::path(host_name_) / "ccec_compiler/bin/").string();
  for (const std::string folder : {usual.c_str(), "tools/bisheng_compiler/bin/", "tools/ccec_compiler/bin/",
                                   "compiler/ccec_compiler/bin/", "bin/"}) {
    if (const auto found = file(folder + name)) return *found;
  }
  throw Error(ErrorKind::toolchain, summary() + " has no " + usual + name +
                                        "; kiln takes every tool from one install, so repair it or point "
                                        "ASCEND_HOME_PATH at another");
}

}  // namespace kiln::cann
