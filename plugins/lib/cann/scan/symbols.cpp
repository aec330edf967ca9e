#include "cann/scan/symbols.h"

#include <algorithm>
#include <string>
#include <unordered_set>

#include "cann/scan/expression.h"

namespace kiln::cann {
namespace {

using Found = std::vector<const Symbol*>;

const Token* find_any(TokenRange range, std::initializer_list<std::string_view> spellings) {
  return std::find_if(range.first, range.last, [&](const Token& token) { return token.is_any(spellings); });
}

bool contains(TokenRange range, std::initializer_list<std::string_view> spellings) {
  return find_any(range, spellings) != range.last;
}

const Token* past_brackets(const Token* open, const Token* last) {
  const Token* close = closing_bracket(open, last);
  return close == last ? last : close + 1;
}

/// Drops the directives, access labels, attributes and template headers that start a declaration.
TokenRange without_preamble(TokenRange range) {
  const Token*& at = range.first;
  while (!range.empty()) {
    if (at->kind == Token::Kind::directive || at->is_any({"public", "private", "protected", ":"})) {
      ++at;
    } else if (at->is("[")) {
      at = past_brackets(at, range.last);
    } else if (at->is_any({"__attribute__", "alignas"})) {
      at = past_brackets(at + 1, range.last);
    } else if (at->is("template")) {
      int depth = 0;
      do {
        ++at;
        depth += at->is("<") ? 1 : at->is(">") ? -1 : at->is(">>") ? -2 : 0;
      } while (!range.empty() && depth > 0);
      if (!range.empty()) ++at;
    } else {
      break;
    }
  }
  return range;
}

/// Whether `token`, which is not the first of its statement, looks like the name being declared.
bool is_declared_name(const Token& token) {
  const Token& before = (&token)[-1];
  if (!token.is_identifier() || !(&token)[1].is_any({"=", "{", "(", "[", ";", ",", ")", ">", ":"}))
    return false;
  if (before.is("&")) return (&token)[1].is("=");
  return before.is_identifier() &&
         !before.is_any({"return", "case", "else", "do", "sizeof", "goto", "throw"});
}

/// Adds the symbols called `name` that `scope` itself declares before `place`.
bool add_own(const Scope& scope, std::string_view name, const Token* place, Found& found) {
  const auto entry = scope.symbols.find(name);
  if (entry == scope.symbols.end()) return false;
  const std::size_t before = found.size();
  for (const Symbol* symbol : entry->second) {
    if (scope.is_class || symbol->name < place) found.push_back(symbol);
  }
  return found.size() != before;
}

/// Adds those of `scope` or else of its imports, and says whether they are its own.
bool add_visible(const Scope& scope, std::string_view name, const Token* place, Found& found) {
  if (add_own(scope, name, place, found)) return true;
  std::vector<const Scope*> pending = scope.imports;
  std::unordered_set<const Scope*> visited;
  while (!pending.empty()) {
    const Scope* next = pending.back();
    pending.pop_back();
    if (!visited.insert(next).second || add_own(*next, name, place, found)) continue;
    pending.insert(pending.end(), next->imports.begin(), next->imports.end());
  }
  return false;
}

template <typename T>
void add_once(std::vector<T>& items, T item) {
  if (std::find(items.begin(), items.end(), item) == items.end()) items.push_back(item);
}

}  // namespace

/// Walks the source statement by statement. A statement's head is what stands before its '{'.
class Symbols::Collector {
 public:
  Collector(Symbols& table, TokenRange source) : table_(table), end_(source.last) {
    open_.push_back(&table.scopes_.emplace_back());
    table.regions_.emplace_back(source.first, open_.back());
    const Token* start = source.first;
    bool has_initializer = false;
    for (const Token* at = start; at < end_; ++at) {
      if (at->kind != Token::Kind::punctuator || !at->is_any({"{", "}", ";"})) continue;
      if (at->is("{") && (has_initializer || starts_initializer(without_preamble({start, at})))) {
        has_initializer = true;
        at = std::min(closing_bracket(at, end_), end_ - 1);
        continue;
      }
      if (at->is(";")) statement(without_preamble({start, at}));
      if (at->is("}")) leave(at);
      if (at->is("{")) at = open({start, at});
      start = at + 1;
      has_initializer = false;
    }
  }

 private:
  Scope& scope() { return *open_.back(); }

  Symbol& declare(Scope& owner, const Token& name, Symbol::Kind kind) {
    Symbol& symbol = table_.symbols_.emplace_back(Symbol{kind, &name});
    owner.symbols[name.text].push_back(&symbol);
    return symbol;
  }

  Scope& new_scope(Scope& parent) { return table_.scopes_.emplace_back(Scope{&parent}); }

  /// A namespace can be opened again, and the specializations of a class share one scope here.
  Scope& named_scope(Scope& parent, const Token& name) {
    for (const Symbol* symbol : parent.symbols[name.text]) {
      if (symbol->members != nullptr && symbol->members->parent == &parent) return *symbol->members;
    }
    Scope& members = new_scope(parent);
    declare(parent, name, Symbol::Kind::scope).members = &members;
    return members;
  }

  void enter(Scope& inner, const Token* brace) {
    if (open_.size() > kMaxNesting) {
      throw NotConstant{"the source's scopes are nested more than " + std::to_string(kMaxNesting) + " deep"};
    }
    open_.push_back(&inner);
    table_.regions_.emplace_back(brace, &inner);
  }

  void leave(const Token* brace) {
    if (open_.size() > 1) open_.pop_back();
    table_.regions_.emplace_back(brace, open_.back());
  }

  void import(Scope& into, TokenRange name) {
    for (const Symbol* symbol : table_.find(name, name.first)) {
      if (symbol->members != nullptr) add_once<const Scope*>(into.imports, symbol->members);
    }
  }

  static bool starts_initializer(TokenRange head) {
    if (head.empty()) return false;
    const Token& before = head.last[-1];
    if (before.is("=")) return true;
    if (!before.is_identifier() || before.is_any({"const", "noexcept", "override", "final", "mutable"})) {
      return false;
    }
    const Token* first_sign = find_any(head, {"(", "="});
    return !first_sign->is("(") && contains({head.first, first_sign}, {"const", "constexpr"}) &&
           !contains(head, {"struct", "class", "enum", "->"});
  }

  /// Handles the '{' that follows `whole_head`, and gives the last token that it has dealt with.
  const Token* open(TokenRange whole_head) {
    TokenRange head = without_preamble(whole_head);
    const Token* brace = head.last;
    const bool is_inline = head.first->is("inline");
    if (is_inline || head.first->is("typedef")) ++head.first;

    if (head.first->is("enum")) return enumeration({head.first + 1, brace});
    if (head.first->is("namespace")) {
      open_namespace({head.first + 1, brace}, is_inline);
    } else if (head.size() == 2 && head.first->is("extern")) {
      enter(scope(), brace);
    } else if (head.first->is_any({"struct", "class", "union"})) {
      open_class(without_preamble({head.first + 1, brace}));
      declare_others({whole_head.first, head.first});
    } else {
      open_block(head);
      declare_others(whole_head);
    }
    return brace;
  }

  void open_namespace(TokenRange head, bool is_inline) {
    Scope* inner = &scope();
    for (const Token& word : TokenRange{head.first, end_of_name(head)}) {
      if (word.is_identifier() && !word.is("__attribute__")) inner = &named_scope(*inner, word);
    }
    if (is_inline) add_once<const Scope*>(scope().imports, inner);
    enter(*inner, head.last);
  }

  void open_class(TokenRange head) {
    Scope& inner = head.first->is_identifier() ? named_scope(scope(), *head.first) : new_scope(scope());
    inner.is_class = true;
    for (const Token* at = find_any(head, {":"}); at < head.last; ++at) {
      if (!at->is_any({":", ",", "public", "private", "protected", "virtual"})) continue;
      import(inner, {at + 1, end_of_name({at + 1, head.last})});
    }
    enter(inner, head.last);
  }

  /// A function defined as `a::B<T>::f(...)` sees the names of `a` and of `B`.
  void open_block(TokenRange head) {
    Scope& inner = new_scope(scope());
    for (const Token* at = head.first; at < head.last;) {
      const Token* end = end_of_name({at, head.last});
      if (end == at) {
        at = at->is("(") ? past_brackets(at, head.last) : at + 1;
        continue;
      }
      const bool may_qualify = end->is("<") || (end->is("(") && end - at > 1) || end->is("::");
      for (const Token* word = at; may_qualify && word != end && word - at < kMaxNesting; ++word) {
        if (word->is_identifier()) import(inner, {at, word + 1});
      }
      at = end;
    }
    enter(inner, head.last);
  }

  const Token* enumeration(TokenRange head) {
    const bool is_scoped = head.first->is_any({"class", "struct"});
    head = without_preamble({head.first + (is_scoped ? 1 : 0), head.last});
    const Token* colon = find_any(head, {":"});
    std::optional<IntegerType> type;
    if (is_scoped) type = kInt;
    if (colon != head.last) type = table_.integer_type({colon + 1, head.last}, colon);

    Scope& members = new_scope(scope());
    if (head.first->is_identifier()) {
      Symbol& symbol = declare(scope(), *head.first, Symbol::Kind::type);
      symbol.members = &members;
      symbol.type = type.value_or(kInt64);
    }
    const Token* close = closing_bracket(head.last, end_);
    Scope& outer = scope();
    enter(members, head.last);
    Symbol next{Symbol::Kind::constant, nullptr, nullptr, type};
    for (const TokenRange item : split({head.last + 1, close})) {
      // An enumerator under #if leaves the later ones without a certain value.
      if (item.empty() || !item.first->is_identifier()) next.kind = Symbol::Kind::other;
      const TokenRange enumerator = without_preamble(item);
      if (enumerator.empty()) continue;
      next.name = enumerator.first;
      if (const Token* equals = find_any(enumerator, {"="}); equals + 1 < enumerator.last) {
        next = {Symbol::Kind::constant, next.name, nullptr, type, {equals + 1, enumerator.last}};
      }
      const Symbol& symbol = declare(members, *next.name, next.kind) = next;
      if (!is_scoped) outer.symbols[next.name->text].push_back(&symbol);
      ++next.offset;
    }
    leave(close);
    return std::min(close, end_ - 1);
  }

  void statement(TokenRange range) {
    if (range.size() < 2) return;
    const TokenRange rest{range.first + 1, range.last};
    if (range.first->is("using") && rest.first->is("namespace")) {
      import(scope(), {rest.first + 1, rest.last});
    } else if (range.first->is_any({"using", "namespace"}) && rest.first[1].is("=")) {
      alias(*rest.first, {rest.first + 2, rest.last});
    } else if (range.first->is("using")) {
      alias(rest.last[-1], rest);
    } else if (range.first->is("typedef")) {
      alias(rest.last[-1], {rest.first, rest.last - 1});
    } else if (contains({range.first, range.first + 2}, {"for", "if", "while", "switch"})) {
      declare_others(range);
    } else {
      variables(range);
    }
  }

  void alias(const Token& name, TokenRange target) {
    if (const auto type = builtin_integer_type(target)) {
      declare(scope(), name, Symbol::Kind::type).type = type;
      return;
    }
    const Found found = table_.find(target, target.first);
    if (found.empty()) declare(scope(), name, Symbol::Kind::other);
    for (const Symbol* symbol : found) add_once(scope().symbols[name.text], symbol);
  }

  void variables(TokenRange range) {
    const Token* name = find_any(range, {"=", "{", "(", ",", "["});
    if (name - range.first < 2 || !is_declared_name(*--name)) return;

    std::vector<Token> words;
    std::copy_if(range.first, name, std::back_inserter(words), [](const Token& word) {
      return !word.is_any({"static", "inline", "extern", "const", "constexpr"});
    });
    words.emplace_back();
    const TokenRange type_name{words.data(), &words.back()};
    const bool is_const = contains({range.first, name}, {"const", "constexpr"});
    // Each object of a class may have another value for a member that is not static.
    const bool is_shared = !scope().is_class || contains({range.first, name}, {"static"});
    const auto type = is_const ? table_.integer_type(type_name, name) : std::nullopt;
    const bool is_integer = type || (type_name.size() == 1 && type_name.first->is("auto"));

    for (const TokenRange declarator : split({name, range.last})) {
      if (declarator.empty() || !declarator.first->is_identifier()) continue;
      if (declarator.size() == 1 && range.first->is_any({"extern", "struct", "class"})) continue;
      Symbol& symbol = declare(scope(), *declarator.first, Symbol::Kind::other);
      if (!is_const || !is_shared || !is_integer || declarator.size() < 3) continue;
      symbol.kind = Symbol::Kind::constant;
      symbol.type = type;
      symbol.initializer = {declarator.first + (declarator[1].is("=") ? 2 : 1), declarator.last};
      if (symbol.initializer.first->is("{") && symbol.initializer.size() > 2) {
        symbol.initializer = {symbol.initializer.first + 1, declarator.last - 1};
      }
    }
  }

  /// Parameters, of templates too, hide the constants outside.
  void declare_others(TokenRange head) {
    for (const Token* at = head.first + 1; at < head.last; ++at) {
      if (is_declared_name(*at) && !at[1].is("(")) declare(scope(), *at, Symbol::Kind::other);
    }
  }

  Symbols& table_;
  const Token* end_;
  std::vector<Scope*> open_;
};

Symbols::Symbols(TokenRange source) {
  const Collector collector(*this, source);
}

std::vector<const Symbol*> Symbols::find(TokenRange name, const Token* place) const {
  if (name.empty() || end_of_name(name) != name.last) return {};
  const auto after =
      std::upper_bound(regions_.begin(), regions_.end(), place,
                       [](const Token* token, const auto& region) { return token < region.first; });
  const bool is_global = name.first->is("::");
  const Token* word = name.first + (is_global ? 1 : 0);

  Found found;
  const Scope* scope = is_global ? &scopes_.front() : std::prev(after)->second;
  while (scope != nullptr && !add_visible(*scope, word->text, place, found)) scope = scope->parent;
  while (++word != name.last) {
    ++word;
    std::vector<const Scope*> owners;
    for (const Symbol* symbol : std::exchange(found, {})) {
      if (symbol->members != nullptr) add_once<const Scope*>(owners, symbol->members);
    }
    for (const Scope* owner : owners) add_visible(*owner, word->text, place, found);
  }
  return found;
}

std::optional<IntegerType> Symbols::integer_type(TokenRange type, const Token* place) const {
  if (const auto builtin = builtin_integer_type(type)) return builtin;
  std::optional<IntegerType> result;
  for (const Symbol* symbol : find(type, place)) {
    if (symbol->kind != Symbol::Kind::type || (result && !(result == symbol->type))) return std::nullopt;
    result = symbol->type;
  }
  return result;
}

}  // namespace kiln::cann
