#include "ascend/init/statements.h"

#include <algorithm>

namespace kiln::cann {
namespace {

const Token* after_token_or_brackets(const Token* at, const Token* last) {
  return at->is_any({"(", "[", "{"}) ? after_brackets(at, last) : at + 1;
}

const Token* after_next(std::string_view mark, TokenRange code) {
  const Token* at = code.first;
  while (at != code.last && !at->is(mark)) at = after_token_or_brackets(at, code.last);
  return at == code.last ? at : at + 1;
}

/// Where no `;` need follow: after a function's body, or the brace that opens a namespace.
const Token* end_of_declaration(TokenRange code) {
  bool has_parameters = false;
  for (const Token* at = code.first; at != code.last; at = after_token_or_brackets(at, code.last)) {
    if (at->is("=")) return after_next(";", {at, code.last});
    if (at->is_any({";", "}"}) || at->kind == Token::Kind::directive) return at + 1;
    if (at->is(":") && code.first->is_any({"public", "protected", "private"})) return at + 1;
    if (at->is("{") && has_parameters) return after_brackets(at, code.last);
    if (at->is("{") && (mentions({code.first, at}, {"namespace"}) || code.first->is("extern"))) return at + 1;
    has_parameters = has_parameters || at->is("(");
  }
  return code.last;
}

}  // namespace

TokenRange inside(const Token* open, const Token* last) {
  if (open == last || !open->is_any({"(", "[", "{"})) return {open, open};
  return {open + 1, closing_bracket(open, last)};
}

const Token* after_brackets(const Token* open, const Token* last) {
  const Token* close = inside(open, last).last;
  return close == last ? last : close + 1;
}

const Token* after_template_arguments(const Token* open, const Token* last) {
  if (!open->is("<")) return open;
  int depth = 0;
  for (const Token* at = open; at != last && !at->is_any({";", "{"});
       at = after_token_or_brackets(at, last)) {
    depth += at->is("<") ? 1 : at->is(">") ? -1 : at->is(">>") ? -2 : 0;
    if (depth <= 0) return at + 1;
  }
  return open;
}

const Token* end_of_statement(TokenRange code) {
  const Token* at = code.first;
  if (at->kind == Token::Kind::directive) return at + 1;
  if (at->is_any({"case", "default"})) return after_next(":", code);
  for (;;) {
    while (at != code.last && at->is_any({"if", "else", "for", "while", "switch", "constexpr"}) &&
           (!at->is("constexpr") || at[1].is("("))) {
      at = at[1].is("(") && at + 1 != code.last ? after_brackets(at + 1, code.last) : at + 1;
    }
    if (at == code.last) return at;
    at = at->is("{") ? after_brackets(at, code.last) : after_next(";", {at, code.last});
    if (at == code.last || !at->is("else")) return at;
  }
}

bool mentions(TokenRange code, std::initializer_list<std::string_view> words) {
  return std::any_of(code.first, code.last, [&](const Token& token) { return token.is_any(words); });
}

std::optional<Declaration> read_declaration(TokenRange code) {
  const Token* at = code.first;
  while (at != code.last && (at->is_identifier() || at->is_any({"::", "*", "&", "&&"})))
    at = at + 1 == code.last ? code.last : after_template_arguments(at + 1, code.last);
  if (at == code.first || !at[-1].is_identifier()) return std::nullopt;
  const Token* name = at - 1;
  const Token* type_end = name;
  while (type_end - code.first >= 2 && type_end[-1].is("::")) type_end -= 2;
  if (type_end == code.first || !code.first->is_identifier()) return std::nullopt;

  const bool is_array = at != code.last && at->is("[");
  if (is_array) at = after_brackets(at, code.last);
  if (at != code.last && !at->is_any({"=", "(", "{"})) return std::nullopt;
  return Declaration{{code.first, type_end}, name->text, is_array, {at, code.last}};
}

const Token* function_body(TokenRange rest) {
  if (rest.empty() || !rest.first->is("(")) return nullptr;
  const Token* brace = std::find_if(after_brackets(rest.first, rest.last), rest.last, [](const Token& token) {
    return token.is_any({"{", ";", ":", ","});
  });
  return brace != rest.last && brace->is("{") ? brace : nullptr;
}

Declarations index_declarations(TokenRange code) {
  Declarations declarations;
  for (const Token* at = code.first; at != code.last;) {
    TokenRange item{at, end_of_declaration({at, code.last})};
    at = item.last;
    if (item.last[-1].is(";")) --item.last;
    if (item.first->is_any({"namespace", "extern", "using", "typedef", "class", "struct", "enum"})) continue;
    const std::optional<Declaration> declaration = read_declaration(item);
    if (!declaration) continue;
    // Without a body, `T name(...)` is taken for a prototype unless T is a list.
    const bool is_prototype = declaration->rest.first->is("(") &&
                              function_body(declaration->rest) == nullptr &&
                              !mentions(declaration->type, {"vector"});
    if (!is_prototype) declarations.emplace(declaration->name, *declaration);
  }
  return declarations;
}

}  // namespace kiln::cann
