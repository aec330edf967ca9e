#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "tensor/operands.h"

// The bytes of one element of a tensor, for whole numbers and for floats of 16 bits or more.

namespace kiln::tensor {

using Number = decltype(InitValue::number);

/// Rounds to the nearest value. Throws if that is not finite, or if the dtype is another and it is not 0.
std::string element_bytes(const InitValue& value);

/// The element at the start of `bytes`. Nothing for another dtype.
std::optional<Number> read_element(const DataType& dtype, std::string_view bytes);

}  // namespace kiln::tensor
