#pragma once

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "cann/build_log.h"
#include "cann/chip.h"
#include "cann/release.h"
#include "cann/script_call.h"
#include "cann/settings.h"
#include "kiln/toolchain.h"
#include "tensor/operands.h"

namespace kiln::cann {

using tensor::Operand;
using tensor::Operands;

/// A toolkit and a chip: what all binaries of one toolchain share.
struct Target {
  Target(const Profile& profile, const Environment& environment)
      : profile(profile),
        environment(environment),
        chip(profile),
        tensor_types(profile.values()),
        toolkit(Toolkit::find(environment)),
        release(profile.values(), toolkit) {}

  /// If the toolkit's release is too old for `feature` of the profile's `feature_releases`, the ones that
  /// have it.
  std::optional<std::string> release_needed_for(std::string_view feature) const {
    return release.missing(chip.values["feature_releases"][feature]);
  }
  /// Throws a configuration Error at `where` in that case. `what` is for the message.
  void require(std::string_view feature, const std::string& what, const Location& where) const;
  /// The conditions `release` and `since` of the profile's flag lists.
  Facts release_facts() const;

  const Profile& profile;
  const Environment& environment;
  Chip chip;
  tensor::TensorTypes tensor_types;
  Toolkit toolkit;
  Release release;
};

/// One binary to build: a kernel, with one combination of operand types.
struct Binary {
  /// The kernel's only binary, whatever operands it declares.
  Binary(const Target& target, const Unit& unit);

  bool is_static() const { return settings.static_shape.has_value(); }
  /// Whether it goes into an operator package.
  bool packaged() const { return !unit.layout.empty() || script != nullptr; }
  /// The name in the SoC's folder of one of its files, which ends in `suffix`.
  std::string output_name(const std::string& suffix) const;
  /// The same for an intermediate file that the user wants to keep.
  std::string kept_name(const Path& file) const { return "kernel_meta/" + name + "/" + file.name; }
  /// The file that a key of the kernel names. Throws at `value` if it is not there.
  Path existing_file(const Value& value) const;
  /// Throws a configuration Error at the kernel's declaration.
  [[noreturn]] void refuse(const std::string& reason) const;
  /// For a source that is no Ascend C kernel, as `what` says: throws if it has keys that would be lost.
  void refuse_variants(const std::string& what) const;

  const Target& target;
  const Unit& unit;
  Settings settings;
  std::string name;
  Operands operands;
  /// Set for a binary with one key and constant tiling data that is still launched as the generic one.
  const Specialization* specialization = nullptr;
  /// Set for a binary that `opc` asks for.
  const ScriptCall* script = nullptr;
  bool has_siblings = false;  ///< The kernel has other combinations.
  bool relocatable = false;   ///< This is the twin from which super kernels are made.
  /// If set, a package lists it only for calls in that deterministic mode.
  std::optional<bool> only_mode;
  std::vector<std::string> warnings;
};

/// One Binary for each combination of the operands of `kernel`, an Ascend C kernel. Checks all that can be
/// checked before a tool has run.
std::vector<Binary> combinations_of(const Binary& kernel);

/// What the toolchains of CANN have in common.
class CannToolchain : public Toolchain {
 public:
  CannToolchain(const Profile& profile, const Environment& environment) : target_(profile, environment) {}

  std::string toolkit() const override { return target_.toolkit.root(); }
  std::string summary() const override;
  std::vector<Finding> examine() const override;

 protected:
  Target target_;
};

/// The plugin of such a toolchain.
template <typename T>
class CannPlugin : public ToolchainPlugin {
 public:
  std::vector<Setting> settings() const override { return declare_settings(); }
  std::unique_ptr<Toolchain> open(const Profile& profile, const Environment& environment) const override {
    return std::make_unique<T>(profile, environment);
  }
};

/// What their recipes have in common.
class CannRecipe : public Recipe {
 public:
  explicit CannRecipe(Binary binary);

  std::string name() const override { return binary_.name; }
  Observer* observer() override { return log_ ? &*log_ : nullptr; }

 protected:
  const Binary binary_;

 private:
  std::optional<BuildLog> log_;
};

}  // namespace kiln::cann
