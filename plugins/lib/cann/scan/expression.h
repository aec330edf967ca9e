#pragma once

#include <functional>
#include <optional>
#include <string>

#include "cann/scan/integer.h"
#include "cann/scan/lexer.h"

namespace kiln::cann {

/// What the names in an expression mean. A name comes whole, such as "::ns::kFast".
struct Names {
  /// The value of a constant. Throws NotConstant if there is none.
  std::function<Integer(const std::string& name)> value;
  /// The integer type that an alias or an enumeration stands for, if it is one. May be left empty.
  std::function<std::optional<IntegerType>(const std::string& name)> type;
};

enum class Arithmetic {
  language,      ///< C++'s types and promotions.
  preprocessor,  ///< As in #if: every value has 64 bits.
};

/// The deepest nesting of brackets, operators or constants that is followed.
inline constexpr int kMaxNesting = 256;

/// The value of an integer constant expression: literals, names, casts, sizeof of a built-in type and all
/// operators. Throws NotConstant for anything else, and for overflow. Constants::evaluate knows the names.
Integer evaluate(TokenRange expression, const Names& names = {},
                 Arithmetic arithmetic = Arithmetic::language);

/// The built-in or <cstdint> type that `type` spells, such as "const unsigned long" or "std::uint8_t".
std::optional<IntegerType> builtin_integer_type(TokenRange type);

}  // namespace kiln::cann
