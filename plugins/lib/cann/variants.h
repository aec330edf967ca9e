#pragma once

#include <string>
#include <vector>

#include "cann/binary.h"
#include "cann/scan/discovery.h"

namespace kiln::cann {

/// A tiling key with its kernel type.
struct Variant {
  TilingKey key;
  const KernelType* type = nullptr;
  bool relays_dump = false;  ///< It only has cube code, and was made mixed so that it can print.
};

/// The keys of one binary.
struct Variants {
  std::vector<Variant> all;
  /// Their types were declared, and not probed or left to the chip.
  bool typed = false;

  /// The type of the binary as a whole: a mixed one unless all keys need the same single kind of core.
  const KernelType& whole_type(const Chip& chip) const;
};

/// Gives each of `keys` its declared type, or else the chip's `untyped`. Throws for a type that the chip
/// cannot run, and warns through `steps` of one that it passes over.
Variants assign_types(const Chip& chip, const std::vector<DeclaredType>& defaults,
                      const std::vector<TilingKey>& keys, Steps& steps);

/// The symbol by which the runtime launches `variant` on `core`.
std::string symbol_name(const Binary& binary, const Variant& variant, Core core);

}  // namespace kiln::cann
