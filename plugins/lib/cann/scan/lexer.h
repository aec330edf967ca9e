#pragma once

#include <cstdint>
#include <initializer_list>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "kiln/error.h"

namespace kiln::cann {

struct Token {
  enum class Kind : std::uint8_t {
    identifier,  ///< Keywords too.
    number,
    string,      ///< With its prefix and quotes.
    character,   ///< With its prefix and quotes.
    punctuator,  ///< The longest operator, such as "::" or ">>", or any other single character.
    directive,   ///< A whole preprocessor line, from its '#'. Line markers leave no token.
    end,
  };

  std::string_view text;
  int line = 0;
  std::uint32_t file = 0;  ///< A position in Tokens::files().
  Kind kind = Kind::end;

  bool is(std::string_view spelling) const { return text == spelling; }
  bool is_any(std::initializer_list<std::string_view> spellings) const;
  bool is_identifier() const { return kind == Kind::identifier; }
};

/// Consecutive tokens of one Tokens. `*last` can always be read.
struct TokenRange {
  const Token* first = nullptr;
  const Token* last = nullptr;

  const Token* begin() const { return first; }
  const Token* end() const { return last; }
  bool empty() const { return first == last; }
  std::size_t size() const { return static_cast<std::size_t>(last - first); }
  const Token& operator[](std::size_t index) const { return first[index]; }
};

/// The tokens of C++ source, raw or preprocessed. Any bytes are accepted: an unclosed literal ends with
/// its line. The tokens point into `text`, which must outlive them.
class Tokens {
 public:
  /// `file` and `line` say where the text starts; line markers override them.
  Tokens(std::string_view text, std::string file, int line = 1);

  const Token* begin() const { return tokens_.data(); }
  /// A token of Kind::end with no text, so looking one token ahead is always safe.
  const Token* end() const { return &tokens_.back(); }
  TokenRange all() const { return {begin(), end()}; }

  const std::vector<std::shared_ptr<const std::string>>& files() const { return files_; }
  Location location(const Token& token) const { return {files_[token.file], token.line}; }
  /// Throws a source Error at `token`.
  [[noreturn]] void fail(const Token& token, const std::string& message) const;

 private:
  std::vector<Token> tokens_;
  std::vector<std::shared_ptr<const std::string>> files_;
};

/// The bracket that closes the (, [ or { at `open`, or `last` if none does before it.
const Token* closing_bracket(const Token* open, const Token* last);

/// The end of the name, such as "::a::b", that starts `range`; its beginning if there is none.
const Token* end_of_name(TokenRange range);

/// The parts of `range` between separators that are outside all brackets. An empty range has none.
std::vector<TokenRange> split(TokenRange range, std::string_view separator = ",");

/// The tokens as written, with one space for each gap between them.
std::string spell(TokenRange range);

/// Spelt in quotes for a message, and cut short if long.
std::string quote(TokenRange range);

/// The characters of a string literal, without its quotes and with simple escapes undone.
std::string string_value(const Token& literal);

}  // namespace kiln::cann
