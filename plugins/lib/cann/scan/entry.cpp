#include "cann/scan/entry.h"

#include <algorithm>
#include <array>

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

/// A namespace or linkage block that is open.
struct Block {
  bool has_c_linkage = false;
  bool is_in_namespace = false;
};

/// How surely a function is the kernel, as the C library or a helper may have its name too. The greater, the
/// surer.
using Likeness = std::array<bool, 4>;

/// `head` comes before the function's name. In CPU debug mode nothing is left of __global__.
Likeness likeness_of(const Pass& pass, TokenRange head, const Block& block, bool is_defined) {
  return {contains(head, "__global__") || contains(head, "cce_kernel"), is_defined, !block.is_in_namespace,
          pass.tokens.location(*head.last).file == pass.main_file().file};
}

bool is_library_name(const Pass& pass, std::string_view name) {
  return std::any_of(pass.tokens.begin(), pass.tokens.end(), [&](const Token& token) {
    const Token* at = &token;
    return at->is("using") && at[1].is("::") && at[2].is(name) && !pass.is_own(token);
  });
}

}  // namespace

std::optional<Entry> find_entry(const Pass& pass, std::string_view name) {
  const Token* end = pass.tokens.end();
  std::optional<Entry> entry;
  Likeness best{};
  std::vector<Block> blocks(1);
  const Token* start = pass.tokens.begin();
  for (const Token* at = start; at < end; ++at) {
    const TokenRange head{start, at};
    if (!pass.is_own(*at) || at->is(";")) {
      start = at + 1;
    } else if (at->is("}")) {
      if (blocks.size() > 1) blocks.pop_back();
      start = at + 1;
    } else if (at->is("{")) {
      if (contains(head, "namespace")) {
        blocks.push_back({blocks.back().has_c_linkage, true});
      } else if (!head.empty() && at[-1].kind == Token::Kind::string) {
        blocks.push_back({at[-1].is("\"C\""), blocks.back().is_in_namespace});
      } else {
        at = std::min(closing_bracket(at, end), end - 1);
      }
      start = at + 1;
    } else if (at->is(name) && at[1].is("(") && !head.empty() && !at[-1].is_any({"::", "="})) {
      const Token* close = closing_bracket(at + 1, end);
      if (close == end)
        pass.tokens.fail(*at, "the parameter list of '" + std::string(name) + "' is not closed");
      const Token* last = std::find_if(close, end, [](const Token& token) {
        return token.is_any({";", "{"});
      });
      const Likeness likeness = likeness_of(pass, head, blocks.back(), last->is("{"));
      if (!entry || likeness > best) {
        Entry found{parameters(pass.tokens, {at + 2, close}), contains(head, "template"),
                    blocks.back().has_c_linkage || contains(head, "\"C\""), pass.tokens.location(*at)};
        // A definition takes the linkage of its declaration.
        found.is_extern_c |= entry && entry->is_extern_c && !found.is_template;
        entry = std::move(found);
        best = likeness;
      }
      at = close;
    }
  }
  if (entry) entry->has_library_name = is_library_name(pass, name);
  return entry;
}

}  // namespace kiln::cann
