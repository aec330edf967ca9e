#include "cann/scan/entry.h"

#include <algorithm>

namespace kiln::cann {
namespace {

bool contains(TokenRange range, std::string_view spelling) {
  return std::any_of(range.first, range.last, [&](const Token& token) { return token.is(spelling); });
}

EntryParameter parameter(TokenRange range) {
  range = split(range, "=").front();
  if (range.size() < 2) return {spell(range), ""};
  const Token& last = range.last[-1];
  const bool is_named = last.is_identifier() && !last.is_any({"const", "__restrict", "__restrict__"}) &&
                        !builtin_integer_type({&last, range.last}) && !range.last[-2].is("::");
  if (!is_named) return {spell(range), ""};
  return {spell({range.first, &last}), std::string(last.text)};
}

std::vector<EntryParameter> parameters(const Tokens& tokens, TokenRange list) {
  std::vector<EntryParameter> result;
  if (list.size() == 1 && list.first->is("void")) return result;
  const Token* start = list.first;
  int angle_depth = 0;
  for (const TokenRange part : split(list)) {
    if (part.empty()) tokens.fail(*part.first, "a parameter of the entry is empty");
    const TokenRange declaration = split(part, "=").front();
    for (const Token& token : declaration) {
      angle_depth += token.is("<") ? 1 : token.is(">") ? -1 : token.is(">>") ? -2 : 0;
    }
    if (angle_depth > 0) continue;  // The comma separates template arguments.
    result.push_back(parameter({start, part.last}));
    start = part.last + 1;
  }
  return result;
}

}  // namespace

std::optional<Entry> find_entry(const Pass& pass, std::string_view name) {
  const Token* end = pass.tokens.end();
  std::optional<Entry> entry;
  std::vector<bool> c_linkage{false};  // For each namespace or linkage block that is open.
  const Token* start = pass.tokens.begin();
  for (const Token* at = start; at < end; ++at) {
    const TokenRange head{start, at};
    if (!pass.is_own(*at) || at->is(";")) {
      start = at + 1;
    } else if (at->is("}")) {
      if (c_linkage.size() > 1) c_linkage.pop_back();
      start = at + 1;
    } else if (at->is("{")) {
      if (contains(head, "namespace")) {
        c_linkage.push_back(c_linkage.back());
      } else if (!head.empty() && at[-1].kind == Token::Kind::string) {
        c_linkage.push_back(at[-1].is("\"C\""));
      } else {
        at = std::min(closing_bracket(at, end), end - 1);
      }
      start = at + 1;
    } else if (at->is(name) && at[1].is("(") && !head.empty() && !at[-1].is_any({"::", "="})) {
      const Token* close = closing_bracket(at + 1, end);
      if (close == end)
        pass.tokens.fail(*at, "the parameter list of '" + std::string(name) + "' is not closed");
      const bool is_extern_c = c_linkage.back() || contains(head, "\"C\"") || (entry && entry->is_extern_c);
      entry = {parameters(pass.tokens, {at + 2, close}), contains(head, "template"), is_extern_c,
               pass.tokens.location(*at)};
      if (!close[1].is(";")) break;
      at = close;
    }
  }
  return entry;
}

}  // namespace kiln::cann
