#pragma once

#include <optional>
#include <string>
#include <utility>

#include "kiln/environment.h"
#include "kiln/job.h"

namespace kiln::cann {

/// The major and minor number of a release.
using Version = std::pair<unsigned, unsigned>;

/// From text such as "8.1.RC1"; nothing if it does not start with two numbers.
std::optional<Version> read_version(const std::string& text);

/// One CANN install. Every tool and header of a build comes from it.
class Toolkit {
 public:
  /// The install that the environment names, else the one whose compiler is on PATH, else the default one.
  static Toolkit find(const Environment& environment);
  /// The install in which a file or folder lies once links are followed, if there is one.
  static std::optional<Toolkit> around(const std::string& path);

  const std::string& root() const { return root_; }
  /// The absolute path of the folder for this machine, such as <root>/x86_64-linux.
  const std::string& host_folder() const { return host_folder_; }
  /// Empty if the install does not say.
  const std::string& version() const { return version_; }
  /// The version that the compiler's own record gives; empty if there is none.
  std::string compiler_version() const;
  /// Its version, where it is, and why it was chosen.
  std::string summary() const;

  /// The file at `name` below the root, if it is there.
  std::optional<Path> file(const std::string& name) const;
  bool has_host_folder(const std::string& name) const;
  /// A program of the device compiler, such as "ld.lld". Throws if the install lacks it.
  Path program(const std::string& name) const;

 private:
  Toolkit(const std::string& root, std::string reason);

  std::string root_;
  std::string reason_;
  std::string host_name_;
  std::string host_folder_;
  std::string version_;
};

}  // namespace kiln::cann
