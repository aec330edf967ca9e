#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace kiln::cann {

/// An integer type of an LP64 target. A width of 1 is bool.
struct IntegerType {
  int width = 32;
  bool is_signed = true;

  bool operator==(IntegerType other) const { return width == other.width && is_signed == other.is_signed; }
};

struct Integer {
  std::uint64_t bits = 0;  ///< The value converted to uint64_t, so a negative one is sign-extended.
  IntegerType type;

  bool negative() const { return type.is_signed && static_cast<std::int64_t>(bits) < 0; }
  /// Converts as a cast does.
  Integer to(IntegerType target) const;
};

/// Why an expression has no value. Whoever knows what the expression is for turns this into an Error.
struct NotConstant {
  std::string reason;  ///< Such as "'kFast' is not a known constant".
};

inline constexpr IntegerType kBool{1, false};
inline constexpr IntegerType kInt{32, true};
inline constexpr IntegerType kInt64{64, true};
inline constexpr IntegerType kUint64{64, false};

/// The type to which C++ converts both operands of an arithmetic operator.
IntegerType common_type(IntegerType a, IntegerType b);

/// The value and type of an integer literal. Throws NotConstant if it is malformed or too large.
Integer parse_literal(std::string_view literal);

/// Applies a C++ binary operator. Throws NotConstant where C++ leaves the result undefined.
Integer apply(std::string_view op, Integer left, Integer right);

}  // namespace kiln::cann
