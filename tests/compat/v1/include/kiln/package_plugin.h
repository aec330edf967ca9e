#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "kiln/binary_registry.h"
#include "kiln/operator_compiler.h"
#include "kiln/toolchain.h"

namespace kiln {

/// Kernels that a foreign build has recorded the commands for, so that they can be specialized.
class KernelManifest {
 public:
  /// What a recipe needs to turn a recorded command into a Job.
  struct Place {
    std::string work_folder;
    /// Gives the paths in a compiler's flags their types and roots.
    std::function<Args(Args)> type_paths;
  };

  virtual ~KernelManifest() = default;
  virtual const std::string& id() const = 0;
  /// Any spelling of the SoC that it was recorded for.
  virtual const Value& soc() const = 0;
  /// The absolute folder in which its commands run. Throws Error if its source is missing.
  virtual std::string folder() const = 0;
  /// As Toolchain::specialized_recipe. The arguments outlive the result.
  virtual std::unique_ptr<Recipe> recipe(const Specialization& request, const Place& place) const = 0;
};

struct PrebuiltQuery {
  const Operator& op;   ///< Its dtypes and formats are spelt as in the profile.
  const Value& kernel;  ///< The keys of its kernel; null if no project has it.
  bool deterministic = false;
  std::uint64_t mode = 0;  ///< The number of its implementation mode.
};

/// How an operator's binary is called. The operands, the workspace and the tiling data come in that order.
struct CallingConvention {
  std::string entry;
  BinaryKind kind = BinaryKind::kernel;
  bool sync_address_first = false;
  bool passes_absent_operands = true;  ///< As null.
  bool passes_tiling = true;
  std::size_t status_size = 0;  ///< Of a zeroed buffer that is passed last; 0 for none.
};

/// What one SoC's built and installed files mean. Its methods may be called from several threads.
class Packages {
 public:
  virtual ~Packages() = default;
  /// The installed files that `read_manifests` reads, the best first.
  virtual std::vector<std::string> installed_manifests() const { return {}; }
  /// `file` is absolute. Throws Error if it is not sound.
  virtual std::vector<std::shared_ptr<const KernelManifest>> read_manifests(const std::string& file) const {
    throw Error(ErrorKind::configuration, "cannot read " + file + ": this SoC has no manifest format");
  }
  /// The binary that serves `query`, from the output folders `folders` or else from an installed package.
  virtual std::optional<std::string> find_prebuilt(const PrebuiltQuery& query,
                                                   const std::vector<std::string>& folders) const = 0;
  /// Throws Error if `binary` cannot serve the key.
  virtual CallingConvention convention(const std::string& binary, std::uint64_t tiling_key) const = 0;
};

/// A SoC's profile names its plugin in `values.packages`.
class PackagePlugin {
 public:
  static constexpr int kVersion = 1;
  static constexpr const char* kName = "PackagePlugin";

  virtual ~PackagePlugin() = default;
  /// Must work without a compiler. Both arguments outlive the result.
  virtual std::unique_ptr<Packages> open(const Profile& profile, const Environment& environment) const = 0;
};

}  // namespace kiln
