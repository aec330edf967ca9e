#pragma once

#include <memory>

#include "cann/binary.h"

namespace kiln::cann {

/// The JIT's library: one run of the compiler on a source whose entry is host code that launches the kernel.
/// With --cce-aicore-only among the options it is a binary for the device, which ld.lld links.
std::unique_ptr<Recipe> make_module_recipe(const Target& target, const Unit& unit);

}  // namespace kiln::cann
