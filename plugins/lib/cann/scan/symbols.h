#pragma once

#include <deque>
#include <optional>
#include <string_view>
#include <unordered_map>
#include <utility>
#include <vector>

#include "cann/scan/integer.h"
#include "cann/scan/lexer.h"

namespace kiln::cann {

struct Scope;

/// A declared name. One that is neither a scope, a type nor a constant is kept because it hides others.
struct Symbol {
  enum class Kind { other, scope, type, constant };

  Kind kind = Kind::other;
  const Token* name = nullptr;
  Scope* members = nullptr;  ///< Of a namespace, a class or an enumeration.
  /// What a type stands for, or what a constant's value is converted to.
  std::optional<IntegerType> type;
  /// A constant is this (0 if empty) plus `offset`, which counts the enumerators since the last '='.
  TokenRange initializer;
  std::uint64_t offset = 0;
};

struct Scope {
  Scope* parent = nullptr;
  bool is_class = false;
  std::unordered_map<std::string_view, std::vector<const Symbol*>> symbols;
  /// Scopes whose names show through: namespaces in use, base classes, a member function's class.
  std::vector<const Scope*> imports;
};

/// The declarations of a source, as far as they can be told without parsing C++ in full.
class Symbols {
 public:
  /// Throws NotConstant if scopes nest deeper than kMaxNesting.
  explicit Symbols(TokenRange source);

  /// All that `name`, such as "a::b", may mean at `place`. Where C++'s rules would need more than is known
  /// here, it gives every candidate, so that the caller sees an ambiguity and never a wrong answer.
  std::vector<const Symbol*> find(TokenRange name, const Token* place) const;
  /// The integer type that `type` names at `place`, if it does.
  std::optional<IntegerType> integer_type(TokenRange type, const Token* place) const;

 private:
  class Collector;

  std::deque<Scope> scopes_;
  std::deque<Symbol> symbols_;
  /// The scope in force from each of these tokens on.
  std::vector<std::pair<const Token*, const Scope*>> regions_;
};

}  // namespace kiln::cann
