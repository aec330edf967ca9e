#include "cann/scan/expression.h"

#include <algorithm>
#include <utility>

namespace kiln::cann {
namespace {

/// How tightly a binary operator binds; 0 for any other token.
int precedence(const Token& token) {
  constexpr std::pair<std::string_view, int> kOperators[] = {
      {"||", 1}, {"&&", 2}, {"|", 3},  {"^", 4},  {"&", 5}, {"==", 6}, {"!=", 6}, {"<", 7},  {">", 7},
      {"<=", 7}, {">=", 7}, {"<<", 8}, {">>", 8}, {"+", 9}, {"-", 9},  {"*", 10}, {"/", 10}, {"%", 10}};
  for (const auto& [spelling, level] : kOperators) {
    if (token.is(spelling)) return level;
  }
  return 0;
}

std::optional<IntegerType> library_type(std::string_view name) {
  constexpr std::pair<std::string_view, IntegerType> kTypes[] = {
      {"bool", kBool},           {"int8_t", {8, true}}, {"uint8_t", {8, false}},   {"int16_t", {16, true}},
      {"uint16_t", {16, false}}, {"int32_t", kInt},     {"uint32_t", {32, false}}, {"int64_t", kInt64},
      {"uint64_t", kUint64},     {"size_t", kUint64},   {"ptrdiff_t", kInt64},     {"uintptr_t", kUint64}};
  for (const auto& [spelling, type] : kTypes) {
    if (name == spelling) return type;
  }
  return std::nullopt;
}

std::string joined(TokenRange name) {
  std::string text;
  for (const Token& token : name) text += token.text;
  return text;
}

/// Evaluates while it parses. `live` is false in an operand that C++ does not evaluate, such as the right
/// side of `0 && ...`, where only the type matters.
class Evaluator {
 public:
  Evaluator(TokenRange tokens, const Names& names, Arithmetic arithmetic)
      : at_(tokens.first), last_(tokens.last), names_(names), arithmetic_(arithmetic) {}

  Integer whole() {
    const Integer value = conditional(true);
    if (at_ != last_) unexpected();
    return value;
  }

 private:
  [[noreturn]] void unexpected() const {
    throw NotConstant{at_ == last_ ? "it is incomplete" : quote({at_, at_ + 1}) + " is unexpected"};
  }

  bool next_is(std::string_view spelling) const { return at_ != last_ && at_->is(spelling); }

  bool accept(std::string_view spelling) {
    if (!next_is(spelling)) return false;
    ++at_;
    return true;
  }

  void expect(std::string_view spelling) {
    if (!accept(spelling)) unexpected();
  }

  void descend() {
    if (++depth_ > kMaxNesting) {
      throw NotConstant{"it is nested more than " + std::to_string(kMaxNesting) + " deep"};
    }
  }

  Integer widened(Integer value) const {
    if (arithmetic_ == Arithmetic::language || value.type.width == 64) return value;
    return value.to(kInt64);
  }

  Integer operate(std::string_view op, Integer left, Integer right, bool live) const {
    // Harmless operands give a result of the same type.
    return widened(live ? apply(op, left, right) : apply(op, {0, left.type}, {1, right.type}));
  }

  Integer conditional(bool live) {
    const Integer condition = binary(1, live);
    if (!accept("?")) return condition;
    descend();
    const bool chosen = condition.bits != 0;
    const Integer yes = conditional(live && chosen);
    expect(":");
    const Integer no = conditional(live && !chosen);
    --depth_;
    return (chosen ? yes : no).to(common_type(yes.type, no.type));
  }

  Integer binary(int lowest, bool live) {
    Integer left = unary(live);
    while (at_ != last_ && precedence(*at_) >= lowest) {
      const Token& op = *at_++;
      const bool decided = op.is(left.bits == 0 ? "&&" : "||");
      descend();
      const Integer right = binary(precedence(op) + 1, live && !decided);
      --depth_;
      left = operate(op.text, left, right, live);
    }
    return left;
  }

  Integer unary(bool live) {
    descend();
    const Integer value = widened(prefixed(live));
    --depth_;
    return value;
  }

  Integer prefixed(bool live) {
    if (accept("+")) return operate("+", {}, unary(live), live);
    if (accept("-")) return operate("-", {}, unary(live), live);
    if (accept("!")) return operate("==", {}, unary(live), live);
    if (accept("~")) return operate("^", {~std::uint64_t{0}, kInt}, unary(live), live);
    if (!next_is("(")) return primary(live);
    const Token* open = at_++;
    if (const auto type = accept_type(); type && accept(")")) return unary(live).to(*type);
    at_ = open;
    return bracketed(live);
  }

  Integer bracketed(bool live) {
    const bool braces = accept("{");
    if (!braces) expect("(");
    const Integer value = conditional(live);
    expect(braces ? "}" : ")");
    return value;
  }

  Integer primary(bool live) {
    if (at_ == last_) unexpected();
    if (at_->kind == Token::Kind::number) return number((at_++)->text);
    if (at_->kind == Token::Kind::character) return character(*at_++);
    if (accept("true")) return {1, kBool};
    if (accept("false")) return {0, kBool};
    if (accept("static_cast")) {
      const IntegerType type = type_between("<", ">");
      return bracketed(live).to(type);
    }
    if (accept("sizeof")) return {static_cast<std::uint64_t>(type_between("(", ")").width + 7) / 8, kUint64};
    if (const auto type = accept_type()) return bracketed(live).to(*type);
    return constant();
  }

  Integer number(std::string_view literal) const {
    const Integer value = parse_literal(literal);
    const bool marked_unsigned = literal.find_first_of("uU") != std::string_view::npos;
    return arithmetic_ == Arithmetic::preprocessor && marked_unsigned ? value.to(kUint64) : value;
  }

  static Integer character(const Token& literal) {
    const std::string text = string_value(literal);
    if (text.size() != 1 || static_cast<unsigned char>(text[0]) > 127) {
      throw NotConstant{std::string(literal.text) + " is not a plain ASCII character"};
    }
    return {static_cast<std::uint64_t>(text[0]), kInt};
  }

  Integer constant() {
    const TokenRange name{at_, end_of_name({at_, last_})};
    if (name.empty()) unexpected();
    at_ = name.last;
    if (next_is("(")) throw NotConstant{"it calls " + quote(name) + ", and kiln does not run functions"};
    if (!names_.value) throw NotConstant{quote(name) + " is not a known constant"};
    return names_.value(joined(name));
  }

  std::optional<IntegerType> accept_type() {
    const Token* end = at_;
    while (end != last_ && (end->is_identifier() || end->is("::"))) ++end;
    if (end == at_) return std::nullopt;
    auto type = builtin_integer_type({at_, end});
    if (!type && names_.type) type = names_.type(joined({at_, end}));
    if (type) at_ = end;
    return type;
  }

  IntegerType type_between(std::string_view open, std::string_view close) {
    expect(open);
    const auto type = accept_type();
    if (!type) throw NotConstant{quote({at_, end_of_name({at_, last_})}) + " is not a known integer type"};
    expect(close);
    return *type;
  }

  const Token* at_;
  const Token* last_;
  const Names& names_;
  Arithmetic arithmetic_;
  int depth_ = 0;
};

}  // namespace

Integer evaluate(TokenRange expression, const Names& names, Arithmetic arithmetic) {
  return Evaluator(expression, names, arithmetic).whole();
}

std::optional<IntegerType> builtin_integer_type(TokenRange type) {
  std::optional<IntegerType> result;
  for (const Token& word : type) {
    if (word.is_any({"const", "std", "::"})) continue;
    if (const auto named = library_type(word.text)) {
      result = named;
      continue;
    }
    if (!word.is_any({"signed", "unsigned", "char", "short", "int", "long"})) return std::nullopt;
    IntegerType built = result.value_or(kInt);
    if (word.is("unsigned")) built.is_signed = false;
    if (word.is("char")) built.width = 8;
    if (word.is("short")) built.width = 16;
    if (word.is("long")) built.width = 64;
    result = built;
  }
  return result;
}

}  // namespace kiln::cann
