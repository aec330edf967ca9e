#pragma once

#include <map>
#include <optional>
#include <string_view>

#include "cann/scan/lexer.h"

namespace kiln::cann {

// Enough of C++'s grammar to follow an operator's definition. Any tokens are accepted.

/// What lies between the bracket at `open` and its partner; nothing if no bracket opens there.
TokenRange inside(const Token* open, const Token* last);

/// The token after the partner of the bracket at `open`.
const Token* after_brackets(const Token* open, const Token* last);

/// The token after the template arguments that open at `open`; `open` itself if none do.
const Token* after_template_arguments(const Token* open, const Token* last);

/// The token after the statement, label or directive that starts `code`.
const Token* end_of_statement(TokenRange code);

bool mentions(TokenRange code, std::initializer_list<std::string_view> words);

/// Of a variable, a parameter or a function.
struct Declaration {
  TokenRange type;
  std::string_view name;
  bool is_array = false;
  /// What follows the name: nothing, `= x`, `(a, b)` or `{a, b}`; a function's parameters and body.
  TokenRange rest;

  bool is_reference() const { return mentions(type, {"&", "&&"}); }
  bool is_constant() const { return mentions(type, {"const", "constexpr"}); }
};

std::optional<Declaration> read_declaration(TokenRange code);

/// Where the body of a function opens, given what follows its name or a lambda's captures. Null if it has
/// none.
const Token* function_body(TokenRange rest);

using Declarations = std::multimap<std::string_view, Declaration>;

/// The variables and defined functions of a file and its namespaces, or of a class's body, by plain name.
Declarations index_declarations(TokenRange code);

}  // namespace kiln::cann
