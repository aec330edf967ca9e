#include "cann/generate/conditionals.h"

#include <algorithm>
#include <optional>
#include <vector>

#include "cann/scan/expression.h"
#include "cann/scan/lexer.h"

namespace kiln::cann {
namespace {

constexpr std::string_view kByteOrderMark = "\xef\xbb\xbf";

/// An `#if` whose `#endif` has not come yet.
struct Conditional {
  const Token* start = nullptr;
  bool active = false;
  bool is_decided = false;       ///< No later branch can be taken.
  const Token* guess = nullptr;  ///< The guessed condition that decides this branch, if one does.
};

class Preprocessor {
 public:
  explicit Preprocessor(const HostTilingFile& file) : file_(file), tokens_(file.text, file.name) {}

  ActiveText run() {
    result_.file_name = file_.name;
    result_.text = file_.text;
    if (result_.text.compare(0, kByteOrderMark.size(), kByteOrderMark) == 0) {
      blank(std::string_view(file_.text).substr(0, kByteOrderMark.size()));
    }
    std::string_view initialized;
    for (const Token& token : tokens_.all()) {
      if (token.kind == Token::Kind::directive) {
        obey(token);
      } else if (!active()) {
        skip(token);
      } else if (token.is_identifier() && (&token)[1].is("=")) {
        initialized = token.text;
      } else if (token.is(";")) {
        initialized = {};
      } else if (!initialized.empty()) {
        inherit_doubt(initialized, token);
      }
    }
    if (!open_.empty()) tokens_.fail(*open_.back().start, "this conditional has no #endif");
    return std::move(result_);
  }

 private:
  bool active() const { return open_.empty() || open_.back().active; }

  void blank(std::string_view part) {
    const auto first = result_.text.begin() + (part.data() - file_.text.data());
    std::replace_if(
        first, first + static_cast<std::ptrdiff_t>(part.size()), [](char c) { return c != '\n'; }, ' ');
  }

  void note_skipped(std::string_view name) {
    if (const Token* guess = open_.back().guess)
      result_.skipped_names.emplace(name, tokens_.location(*guess));
  }

  void inherit_doubt(std::string_view name, const Token& used) {
    const auto skipped = result_.skipped_names.find(used.text);
    if (skipped != result_.skipped_names.end()) result_.skipped_names.emplace(name, skipped->second);
  }

  void skip(const Token& token) {
    const Token* next = &token + 1;
    if (token.is_identifier() && next->is("=")) note_skipped(token.text);
    if (token.is("BEGIN_TILING_DATA_DEF") && next->is("(")) note_skipped(next[1].text);
    blank(token.text);
  }

  void obey(const Token& directive) {
    const Tokens words(directive.text.substr(1), file_.name, directive.line);
    if (words.all().empty()) return;
    const std::string_view verb = words.begin()->text;
    const TokenRange rest{words.begin() + 1, words.end()};
    if (verb == "if" || verb == "ifdef" || verb == "ifndef") {
      const bool reached = active();
      open_.push_back({&directive, false, !reached, reached ? nullptr : open_.back().guess});
      branch(directive, verb, rest);
    } else if (verb == "elif" || verb == "else" || verb == "endif") {
      if (open_.empty()) tokens_.fail(directive, "#" + std::string(verb) + " has no #if before it");
      verb == "endif" ? open_.pop_back() : branch(directive, verb, rest);
    } else if (active()) {
      if (verb == "define" && !rest.empty()) define(rest);
      if (verb == "undef" && !rest.empty()) macros_.erase(std::string(rest[0].text));
      return;
    } else if (verb == "define" && !rest.empty()) {
      note_skipped(rest[0].text);
    }
    blank(directive.text);
  }

  void branch(const Token& directive, std::string_view verb, TokenRange condition) {
    Conditional& conditional = open_.back();
    conditional.active = false;
    if (conditional.is_decided) return;
    guessed_ = false;
    if (verb == "ifdef" || verb == "ifndef") {
      conditional.active = is_defined(condition.first->text) == (verb == "ifdef");
    } else {
      conditional.active = verb == "else" || value_of(condition).value_or(Integer{}).bits != 0;
    }
    conditional.is_decided = conditional.active;
    if (guessed_) {
      conditional.guess = &directive;
      result_.guesses.insert(directive.line);
    }
  }

  void define(TokenRange definition) {
    for (const Token& token : definition) inherit_doubt(definition[0].text, token);
    guessed_ = false;
    const std::optional<Integer> value = value_of({definition.first + 1, definition.last});
    macros_[std::string(definition[0].text)] = guessed_ ? std::nullopt : value;
  }

  bool is_defined(std::string_view name) {
    const bool known = macros_.count(std::string(name)) != 0 || name == "__cplusplus";
    guessed_ |= !known;
    return known;
  }

  std::string without_defined(TokenRange expression) {
    std::string text;
    for (const Token* token = expression.first; token < expression.last; ++token) {
      if (token->is("defined") && token + 1 < expression.last) {
        const bool bracketed = token[1].is("(");
        text += is_defined(token[bracketed ? 2 : 1].text) ? " 1" : " 0";
        token = std::min(token + (bracketed ? 2 : 0), expression.last - 2) + 1;
      } else {
        text.append(" ").append(token->text);
      }
    }
    return text;
  }

  std::optional<Integer> value_of(TokenRange expression) {
    const std::string text = without_defined(expression);
    const auto macro_value = [&](const std::string& name) {
      const auto macro = macros_.find(name);
      if (macro != macros_.end() && macro->second) return *macro->second;
      guessed_ = true;
      return Integer{};
    };
    try {
      return evaluate(Tokens(text, file_.name).all(), Names{macro_value}, Arithmetic::preprocessor);
    } catch (const NotConstant&) {
      guessed_ = true;
      return std::nullopt;
    }
  }

  const HostTilingFile& file_;
  const Tokens tokens_;
  ActiveText result_;
  std::vector<Conditional> open_;
  std::map<std::string, std::optional<Integer>> macros_;
  bool guessed_ = false;
};

}  // namespace

ActiveText obey_conditionals(const HostTilingFile& file) {
  return Preprocessor(file).run();
}

}  // namespace kiln::cann
