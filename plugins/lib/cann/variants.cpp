#include "cann/variants.h"

#include <algorithm>

namespace kiln::cann {
namespace {

[[noreturn]] void fail(const Location& where, const std::string& message) {
  throw Error(ErrorKind::source, where, message);
}

std::string not_on_chip(const Chip& chip, const DeclaredType& declared) {
  return declared.name + " is no kernel type of " + chip.name + ", which has " + chip.accepted_types_text();
}

/// Null if the chip does not have it.
const KernelType* accepted_type(const Chip& chip, const DeclaredType& declared) {
  const KernelType* type = chip.find_type(declared.name);
  return type != nullptr && chip.accepts(*type) ? type : nullptr;
}

/// The last default that the chip has. One source often serves several families, with a default for each.
const DeclaredType* pick_default(const Chip& chip, const std::vector<DeclaredType>& defaults, Steps& steps) {
  const DeclaredType* picked = nullptr;
  for (const DeclaredType& declared : defaults) {
    if (accepted_type(chip, declared) != nullptr) {
      picked = &declared;
      continue;
    }
    const Tolerance tolerance = chip.find_type(declared.name) ? chip.other_types : chip.unknown_types;
    if (tolerance == Tolerance::refuse) fail(declared.where, not_on_chip(chip, declared));
    if (tolerance == Tolerance::warn) {
      steps.warn(declared.where.str() + ": " + not_on_chip(chip, declared) + "; it is ignored");
    }
  }
  return picked;
}

const KernelType& buildable_type(const Chip& chip, const DeclaredType& declared) {
  const KernelType* type = accepted_type(chip, declared);
  if (type == nullptr) fail(declared.where, not_on_chip(chip, declared));
  for (const Value& refused : chip.values["refused_kernel_types"].items()) {
    if (&chip.type(refused) == type)
      fail(declared.where, "Ascend C has no " + type->name + " kernels on " + chip.name);
  }
  return *type;
}

/// The keys of a group share one pair of objects, a cube and a vector one.
void check_groups(const Chip& chip, const std::vector<Variant>& variants) {
  std::map<std::uint64_t, const Variant*> by_key;
  for (const Variant& variant : variants) by_key[variant.key.value] = &variant;
  for (const Variant& follower : variants) {
    if (!follower.key.leader) continue;
    for (const Variant* member : {by_key.at(*follower.key.leader), &follower}) {
      if (chip.split_cores() && member->type->cores.size() == 2) continue;
      fail(member->key.where,
           "the keys of a TILING_KEY_LIST or of a shared kernel type must be MIX_AIC_1_1 or MIX_AIC_1_2, but "
           "the "
           "type of key " +
               std::to_string(member->key.value) + " is " + member->type->name);
    }
  }
}

/// The sidecar has one coreType for all keys.
void check_mixture(const std::vector<Variant>& variants) {
  const KernelType* first = nullptr;
  for (const Variant& variant : variants) {
    if (!variant.type->mixed) continue;
    if (first == nullptr) first = variant.type;
    if (variant.type->core_type != first->core_type) {
      fail(variant.key.where,
           "one kernel cannot have both " + first->name + " and " + variant.type->name + " keys");
    }
  }
}

}  // namespace

const KernelType& Variants::whole_type(const Chip& chip) const {
  const KernelType* whole = all.front().type;
  for (const Variant& variant : all) {
    if (variant.type->mixed) return *variant.type;
    if (variant.type != all.front().type) whole = &chip.type("MIX_AIC_1_2");
  }
  return *whole;
}

Variants assign_types(const Chip& chip, const std::vector<DeclaredType>& defaults,
                      const std::vector<TilingKey>& keys, Steps& steps) {
  const DeclaredType* fallback = pick_default(chip, defaults, steps);
  const auto has_type = [](const TilingKey& key) { return key.kernel_type.has_value(); };
  Variants variants;
  variants.typed = chip.other_types != Tolerance::ignore &&
                   (fallback != nullptr || std::any_of(keys.begin(), keys.end(), has_type));
  for (const TilingKey& key : keys) {
    const DeclaredType* declared = key.kernel_type ? &*key.kernel_type : fallback;
    if (variants.typed && declared == nullptr) {
      fail(key.where, "tiling key " + std::to_string(key.value) +
                          " has no kernel type, while others have one; give a default with "
                          "KERNEL_TASK_TYPE_DEFAULT or with 'kernel_type'");
    }
    variants.all.push_back({key, variants.typed ? &buildable_type(chip, *declared) : &chip.untyped});
  }
  check_groups(chip, variants.all);
  check_mixture(variants.all);
  return variants;
}

std::string symbol_name(const Binary& binary, const Variant& variant, Core core) {
  const std::string suffix = variant.type->suffix(core);
  if (binary.is_static()) return binary.name + (suffix.empty() ? "__kernel0" : suffix);
  return binary.name + "_" + std::to_string(variant.key.value) + suffix;
}

}  // namespace kiln::cann
