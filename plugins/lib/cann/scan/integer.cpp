#include "cann/scan/integer.h"

#include <algorithm>
#include <cctype>
#include <charconv>
#include <limits>

namespace kiln::cann {
namespace {

IntegerType promote(IntegerType type) {
  return type.width < kInt.width ? kInt : type;
}

std::uint64_t largest(IntegerType type) {
  return std::numeric_limits<std::uint64_t>::max() >> (64 - type.width + (type.is_signed ? 1 : 0));
}

Integer truth(bool value) {
  return {value ? 1U : 0U, kBool};
}

Integer shift(bool to_left, Integer value, Integer count) {
  const IntegerType type = promote(value.type);
  if (count.bits >= static_cast<std::uint64_t>(type.width)) {
    throw NotConstant{"a shift count is negative or too large for its " + std::to_string(type.width) +
                      "-bit operand"};
  }
  if (!to_left) return {value.negative() ? ~(~value.bits >> count.bits) : value.bits >> count.bits, type};
  if (type.is_signed && (value.negative() || value.bits > largest({type.width, false}) >> count.bits)) {
    throw NotConstant{"a shift overflows its signed type"};
  }
  return Integer{value.bits << count.bits}.to(type);
}

Integer signed_arithmetic(char op, std::int64_t a, std::int64_t b, IntegerType type) {
  std::int64_t result = 0;
  bool overflow = false;
  if (op == '+') {
    overflow = __builtin_add_overflow(a, b, &result);
  } else if (op == '-') {
    overflow = __builtin_sub_overflow(a, b, &result);
  } else if (op == '*') {
    overflow = __builtin_mul_overflow(a, b, &result);
  } else if (b == -1 && static_cast<std::uint64_t>(a) == ~largest(type)) {
    overflow = true;
  } else {
    result = op == '/' ? a / b : a % b;
  }
  const Integer value{static_cast<std::uint64_t>(result), type};
  if (overflow || value.to(type).bits != value.bits) {
    throw NotConstant{"it overflows a signed " + std::to_string(type.width) + "-bit integer"};
  }
  return value;
}

std::uint64_t unsigned_arithmetic(char op, std::uint64_t a, std::uint64_t b) {
  if (op == '+') return a + b;
  if (op == '-') return a - b;
  if (op == '*') return a * b;
  return op == '/' ? a / b : a % b;
}

}  // namespace

Integer Integer::to(IntegerType target) const {
  if (target.width == 1) return truth(bits != 0);
  const std::uint64_t mask = largest({target.width, false});
  const std::uint64_t low = bits & mask;
  return {low > largest(target) ? low | ~mask : low, target};
}

IntegerType common_type(IntegerType a, IntegerType b) {
  a = promote(a);
  b = promote(b);
  if (a.width != b.width) return a.width > b.width ? a : b;
  return {a.width, a.is_signed && b.is_signed};
}

Integer parse_literal(std::string_view literal) {
  std::string text;
  for (const char c : literal) {
    if (c != '\'') text += static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  }
  const std::string prefix = text.substr(0, 2);
  const int base = prefix == "0x" ? 16 : prefix == "0b" ? 2 : text[0] == '0' ? 8 : 10;
  const char* digits = text.c_str() + (base == 16 || base == 2 ? 2 : 0);

  std::uint64_t value = 0;
  const auto [rest, error] = std::from_chars(digits, text.c_str() + text.size(), value, base);
  if (error == std::errc::result_out_of_range) throw NotConstant{"a number does not fit in 64 bits"};
  const std::string_view suffix = rest;
  constexpr std::string_view kSuffixes[] = {"", "u", "l", "ul", "lu", "ll", "ull", "llu"};
  if (error != std::errc() || std::count(std::begin(kSuffixes), std::end(kSuffixes), suffix) == 0) {
    throw NotConstant{"'" + std::string(literal) + "' is not an integer"};
  }

  const bool is_unsigned = suffix.find('u') != std::string_view::npos;
  const bool is_long = suffix.find('l') != std::string_view::npos;
  for (const IntegerType type : {kInt, IntegerType{32, false}, kInt64}) {
    const bool allowed = type.is_signed ? !is_unsigned : is_unsigned || base != 10;
    if (allowed && (type.width == 64 || !is_long) && value <= largest(type)) return {value, type};
  }
  return {value, kUint64};
}

Integer apply(std::string_view op, Integer left, Integer right) {
  if (op == "&&") return truth(left.bits != 0 && right.bits != 0);
  if (op == "||") return truth(left.bits != 0 || right.bits != 0);
  if (op == "<<" || op == ">>") return shift(op == "<<", left, right);

  const IntegerType type = common_type(left.type, right.type);
  const std::uint64_t a = left.to(type).bits;
  const std::uint64_t b = right.to(type).bits;
  const auto signed_a = static_cast<std::int64_t>(a);
  const auto signed_b = static_cast<std::int64_t>(b);
  const bool less = type.is_signed ? signed_a < signed_b : a < b;
  if (op == "==") return truth(a == b);
  if (op == "!=") return truth(a != b);
  if (op == "<") return truth(less);
  if (op == ">=") return truth(!less);
  if (op == "<=") return truth(less || a == b);
  if (op == ">") return truth(!less && a != b);
  if (op == "&") return {a & b, type};
  if (op == "|") return {a | b, type};
  if (op == "^") return {a ^ b, type};

  if (b == 0 && (op == "/" || op == "%")) throw NotConstant{"it divides by zero"};
  if (type.is_signed) return signed_arithmetic(op[0], signed_a, signed_b, type);
  return Integer{unsigned_arithmetic(op[0], a, b)}.to(type);
}

}  // namespace kiln::cann
