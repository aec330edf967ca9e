#include "cann/scan/constants.h"

#include <algorithm>
#include <map>
#include <unordered_map>
#include <utility>

#include "cann/scan/symbols.h"

namespace kiln::cann {
namespace {

/// The object-like macros of raw source. Conditions are not evaluated, so all definitions count.
class Macros {
 public:
  explicit Macros(TokenRange source) {
    for (const Token& token : source) {
      if (token.kind != Token::Kind::directive) continue;
      Tokens line(token.text.substr(1), "");
      const TokenRange words = line.all();
      if (words.size() < 2 || !words[0].is("define")) continue;
      const std::string_view name = words[1].text;
      const bool has_parameters = words[2].is("(") && words[2].text.data() == name.data() + name.size();
      if (!has_parameters) definitions_.emplace(name, std::move(line));
    }
  }

  /// The result ends with a token of Kind::end.
  std::vector<Token> expand(TokenRange range) const {
    std::vector<Token> result;
    std::vector<std::string_view> active;
    std::size_t replacements = 0;
    expand_into(result, range, active, replacements);
    result.emplace_back();
    return result;
  }

 private:
  static TokenRange body(const Tokens& definition) { return {definition.begin() + 2, definition.end()}; }

  void expand_into(std::vector<Token>& result, TokenRange range, std::vector<std::string_view>& active,
                   std::size_t& replacements) const {
    constexpr std::size_t kMaxReplacements = 4096;
    for (const Token& token : range) {
      const auto [first, last] = definitions_.equal_range(token.text);
      if (first == last || std::count(active.begin(), active.end(), token.text) != 0) {
        result.push_back(token);
        continue;
      }
      for (auto other = std::next(first); other != last; ++other) {
        if (spell(body(other->second)) == spell(body(first->second))) continue;
        throw NotConstant{"the macro '" + std::string(token.text) + "' has several definitions"};
      }
      if (active.size() == kMaxNesting || ++replacements > kMaxReplacements) {
        throw NotConstant{"its macros expand too far"};
      }
      active.push_back(token.text);
      expand_into(result, body(first->second), active, replacements);
      active.pop_back();
    }
  }

  std::multimap<std::string_view, Tokens> definitions_;
};

}  // namespace

class Constants::Lookup {
 public:
  explicit Lookup(const Tokens& source) : source_(source), macros_(source.all()) {}

  Integer evaluate(TokenRange expression, const Token& place, std::size_t spent = 0) {
    const std::vector<Token> tokens = macros_.expand(expression);
    // Bounds the stack: an expression nests no deeper than it is long.
    spent += std::min<std::size_t>(tokens.size(), kMaxNesting);
    if (spent > 8 * kMaxNesting) throw NotConstant{"its constants refer to each other too deeply"};
    return cann::evaluate({tokens.data(), &tokens.back()}, names_at(place, spent));
  }

  Names names_at(const Token& place, std::size_t spent = 0) {
    return {[this, &place, spent](const std::string& name) { return value_of(name, place, spent); },
            [this, &place](const std::string& name) {
              return symbols().integer_type(Tokens(name, "").all(), &place);
            }};
  }

 private:
  const Symbols& symbols() {
    if (!symbols_) symbols_ = std::make_unique<Symbols>(source_.all());
    return *symbols_;
  }

  std::string place_of(const Symbol& symbol) const { return source_.location(*symbol.name).str(); }

  Integer value_of(const std::string& name, const Token& place, std::size_t spent) {
    const std::vector<const Symbol*> found = symbols().find(Tokens(name, "").all(), &place);
    if (found.empty()) throw NotConstant{"'" + name + "' is not a known constant"};
    Integer result;
    for (const Symbol* symbol : found) {
      if (symbol->kind != Symbol::Kind::constant) {
        throw NotConstant{"'" + name + "', declared at " + place_of(*symbol) +
                          ", is not an integer constant"};
      }
      const Integer value = value_of(*symbol, spent);
      if (symbol != found.front() && value.bits != result.bits) {
        throw NotConstant{"'" + name + "' is ambiguous: it is declared at " + place_of(*found.front()) +
                          " and at " + place_of(*symbol)};
      }
      result = value;
    }
    return result;
  }

  Integer value_of(const Symbol& symbol, std::size_t spent) {
    if (const auto known = values_.find(&symbol); known != values_.end()) return known->second;
    Integer value;
    if (!symbol.initializer.empty()) value = evaluate(symbol.initializer, *symbol.initializer.first, spent);
    if (symbol.offset != 0) {
      const Integer sum = apply("+", value, {symbol.offset, kInt64});
      value = sum.to(value.type).bits == sum.bits ? sum.to(value.type) : sum;
    }
    return values_[&symbol] = value.to(symbol.type.value_or(value.type));
  }

  const Tokens& source_;
  Macros macros_;
  std::unique_ptr<Symbols> symbols_;
  std::unordered_map<const Symbol*, Integer> values_;
};

Constants::Constants(const Tokens& source) : source_(source), lookup_(std::make_unique<Lookup>(source)) {}

Constants::~Constants() = default;

Integer Constants::evaluate(TokenRange expression, std::string_view what) {
  return evaluate(expression, what, *expression.first);
}

Integer Constants::evaluate(TokenRange expression, std::string_view what, const Token& place) {
  try {
    return lookup_->evaluate(expression, place);
  } catch (const NotConstant& failure) {
    source_.fail(place,
                 "cannot evaluate " + std::string(what) + " " + quote(expression) + ": " + failure.reason);
  }
}

Names Constants::names_at(const Token& place) {
  return lookup_->names_at(place);
}

}  // namespace kiln::cann
