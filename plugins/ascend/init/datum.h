#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "ascend/init/statements.h"

namespace kiln::cann {

/// Thrown to give up on an expression or a statement.
struct NotUnderstood {};

class Builder;
struct Scope;

/// The value of a C++ expression, as far as it can be told.
struct Datum {
  struct Unknown {};
  /// A name that the source does not declare, such as an enumerator, without its qualifiers.
  struct Symbol {
    std::string name;
  };
  struct Number {
    std::string decimal;
  };
  using List = std::shared_ptr<std::vector<Datum>>;
  /// The beginning or the end of a list.
  struct Bound {
    List list;
    bool is_end;
  };
  struct Function {
    TokenRange parameters;
    TokenRange body;
    Scope* outer;
  };

  std::variant<Unknown, Symbol, Number, std::string, List, Bound, Function, std::shared_ptr<Builder>> value;

  template <typename T>
  bool is() const {
    return std::holds_alternative<T>(value);
  }

  template <typename T>
  const T& as() const {
    if (!is<T>()) throw NotUnderstood{};
    return std::get<T>(value);
  }
};

struct MethodCall {
  const Token& name;
  std::vector<Datum> arguments;
  TokenRange text;

  const Datum& operator[](std::size_t index) const {
    if (index >= arguments.size()) throw NotUnderstood{};
    return arguments[index];
  }
};

/// An object of a library, whose methods the caller of the evaluator implements.
class Builder : public std::enable_shared_from_this<Builder> {
 public:
  virtual ~Builder() = default;
  /// Gives the object on which a chain of calls goes on.
  virtual std::shared_ptr<Builder> call(const MethodCall& method) = 0;
  virtual std::shared_ptr<Builder> copy() { throw NotUnderstood{}; }
};

using BuilderPointer = std::shared_ptr<Builder>;
using Data = std::vector<Datum>;

/// Only such an item may go into an existing list, which so can never hold itself.
bool is_plain(const Datum& datum);
Datum list_of(Data items);
Datum copy_of(const Datum& datum);
/// `{list}` is a copy of that list.
Datum braced_list(Data items);
Data items_between(const Datum& first, const Datum& last);
/// A name that the source does not declare could be a variable, so only the library's enumerators compare.
bool are_equal(const Datum& a, const Datum& b);
/// A number that may be the length of a list.
std::size_t count_in(const Datum& datum);
Datum::Number number_of(std::string_view literal);

}  // namespace kiln::cann
