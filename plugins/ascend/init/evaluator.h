#pragma once

#include <functional>
#include <memory>
#include <string>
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

struct Program {
  Declarations members;
  const Declarations& globals;
  std::shared_ptr<Builder> self;
  /// A new object if `type` names a class of the library, else null.
  std::function<std::shared_ptr<Builder>(TokenRange type)> construct;
  /// Is told of each statement that could not be followed.
  std::function<void(TokenRange statement)> skipped;
};

/// Follows a member function that only makes lists and passes them to builders. It knows variables,
/// functions, lambdas, loops over a list, `if` and `switch`. Whatever a skipped statement may have changed
/// becomes unknown.
void run_member_function(const Program& program, TokenRange body);

}  // namespace kiln::cann
