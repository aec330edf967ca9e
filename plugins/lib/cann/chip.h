#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "kiln/toolchain.h"

namespace kiln::cann {

/// On a chip whose cores are not split, `cube` is the AI core.
enum class Core { cube, vec };

std::string to_string(Core core);

/// Which cores run a kernel, and what the runtime must be told of it.
struct KernelType {
  std::string name = "none";
  std::uint64_t number = 0;  ///< In template selections.
  std::vector<Core> cores = {Core::cube};
  bool mixed = false;      ///< Its symbols end in _mix_aic and _mix_aiv.
  std::uint32_t meta = 0;  ///< The core kind in its symbols' metadata; 0 for none.
  std::uint16_t cube_share = 0;
  std::uint16_t vector_share = 0;
  std::string core_type;  ///< The sidecar's coreType.
  std::string unit;       ///< The sidecar's core_type; empty for none.
  std::string magic;      ///< The end of the sidecar's magic.

  std::string ratio() const { return std::to_string(cube_share) + ":" + std::to_string(vector_share); }
  /// What follows the name of a symbol for `core`.
  std::string suffix(Core core) const { return !mixed ? "" : core == Core::cube ? "_mix_aic" : "_mix_aiv"; }
};

/// What to do about a kernel type that the chip does not have.
enum class Tolerance { refuse, warn, ignore };

/// The values of an Ascend profile. docs/ascend.md explains each.
struct Chip {
  explicit Chip(const Profile& profile);

  /// The type of that name on any chip, or null. Letter case and a KERNEL_TYPE_ prefix make no difference.
  const KernelType* find_type(std::string_view name) const;
  /// The same, but throws at `name` if there is none.
  const KernelType& type(const Value& name) const;
  bool accepts(const KernelType& type) const;
  /// Completes the sentence "Ascend310P has ...".
  std::string accepted_types_text() const;

  /// Cube and vector code run on separate cores, so a kernel must have a type.
  bool split_cores() const { return static_cast<bool>(values["opcodes"]); }
  /// The macro that the compiler predefines for `core`, such as __DAV_C220_CUBE__.
  std::string core_macro(Core core) const;
  bool has(std::string_view capability) const { return values.at(capability).boolean(); }

  const std::string& name;
  const Value& values;
  std::map<Core, std::string> archs;
  std::vector<KernelType> types;
  KernelType untyped;
  Tolerance other_types;
  Tolerance unknown_types;
};

}  // namespace kiln::cann
