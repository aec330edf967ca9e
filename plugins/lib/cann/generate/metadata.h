#pragma once

#include <string>

#include "cann/generate/wrapper.h"

namespace kiln::cann {

/// The definition that fills the section `.ascend.meta.<symbol>`.
std::string symbol_metadata(const WrapperSpec& spec, const EntrySymbol& symbol);

/// The definition that fills the section `.ascend.meta`, which describes the whole binary.
std::string binary_metadata(const WrapperSpec& spec);

}  // namespace kiln::cann
