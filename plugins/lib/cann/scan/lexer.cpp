#include "cann/scan/lexer.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <unordered_map>
#include <utility>

namespace kiln::cann {
namespace {

using Files = std::vector<std::shared_ptr<const std::string>>;
constexpr std::size_t kNotFound = std::string_view::npos;

constexpr std::array<bool, 256> word_characters() {
  std::array<bool, 256> table{};
  for (std::size_t c = 0; c < table.size(); ++c) {
    table[c] = (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9') || c == '_' ||
               c == '$' || c >= 0x80;
  }
  return table;
}

bool is_word(char c) {
  static constexpr std::array<bool, 256> kTable = word_characters();
  return kTable[static_cast<unsigned char>(c)];
}

bool is_digit(char c) {
  return c >= '0' && c <= '9';
}

class Lexer {
 public:
  Lexer(std::string_view text, int line, Files& files) : text_(text), line_(line), files_(files) {
    if (text.substr(0, 3) == "\xEF\xBB\xBF") at_ = 3;
  }

  Token next() {
    for (;;) {
      skip_blanks();
      if (at_ == text_.size()) return {{}, line_, file_, Token::Kind::end};
      if (text_[at_] == '\n') {
        ++at_;
        ++line_;
        at_line_start_ = true;
      } else if (!std::exchange(at_line_start_, false) || text_[at_] != '#') {
        return token();
      } else if (const Token whole = directive(); whole.kind == Token::Kind::directive) {
        return whole;
      }
    }
  }

 private:
  char peek(std::size_t ahead = 0) const { return at_ + ahead < text_.size() ? text_[at_ + ahead] : '\0'; }

  void advance_to(std::size_t end) {
    end = std::min(end, text_.size());
    line_ += static_cast<int>(std::count(text_.begin() + at_, text_.begin() + end, '\n'));
    at_ = end;
  }

  void advance_past(std::string_view terminator, std::size_t from) {
    const std::size_t found = text_.find(terminator, from);
    advance_to(found == kNotFound ? kNotFound : found + terminator.size());
  }

  /// Skips a backslash that joins two lines.
  bool skip_splice() {
    if (peek() != '\\') return false;
    const std::size_t newline = peek(1) == '\r' ? 2 : 1;
    if (peek(newline) != '\n') return false;
    advance_to(at_ + newline + 1);
    return true;
  }

  /// Stops at a token or at the end of the logical line.
  void skip_blanks() {
    while (at_ < text_.size()) {
      const char c = text_[at_];
      if (c == ' ' || c == '\t' || c == '\r' || c == '\f' || c == '\v') {
        ++at_;
      } else if (c == '/' && peek(1) == '*') {
        advance_past("*/", at_ + 2);
      } else if (c == '/' && peek(1) == '/') {
        while (!at_line_end()) at_ += skip_splice() ? 0 : 1;
      } else if (c != '\\' || !skip_splice()) {
        return;
      }
    }
  }

  bool at_line_end() const { return at_ == text_.size() || text_[at_] == '\n'; }

  Token token() {
    const std::size_t start = at_;
    const int line = line_;
    const Token::Kind kind = skip_token();
    return {{text_.data() + start, at_ - start}, line, file_, kind};
  }

  Token::Kind skip_token() {
    const char c = text_[at_];
    if (is_digit(c) || (c == '.' && is_digit(peek(1)))) return skip_number();
    if (is_word(c)) return skip_word();
    if (c == '"' || c == '\'') return skip_quoted();
    at_ += punctuator_length(c);
    return Token::Kind::punctuator;
  }

  Token::Kind skip_number() {
    for (++at_;; ++at_) {
      const char c = peek();
      const bool is_exponent_sign =
          (c == '+' || c == '-') && std::string_view("eEpP").find(text_[at_ - 1]) != kNotFound;
      if (!is_word(c) && c != '.' && !is_exponent_sign && !(c == '\'' && is_word(peek(1)))) {
        return Token::Kind::number;
      }
    }
  }

  Token::Kind skip_word() {
    const std::size_t start = at_;
    while (at_ < text_.size() && is_word(text_[at_])) ++at_;
    if (peek() != '"' && peek() != '\'') return Token::Kind::identifier;

    std::string_view prefix = text_.substr(start, at_ - start);
    const bool is_raw = prefix.back() == 'R' && peek() == '"';
    if (is_raw) prefix.remove_suffix(1);
    if (!prefix.empty() && prefix != "L" && prefix != "u" && prefix != "U" && prefix != "u8") {
      return Token::Kind::identifier;
    }
    return is_raw ? skip_raw_string() : skip_quoted();
  }

  Token::Kind skip_raw_string() {
    constexpr std::size_t kLongestDelimiter = 16;
    const std::size_t length = text_.substr(at_ + 1, kLongestDelimiter + 1).find('(');
    if (length == kNotFound) return skip_quoted();
    advance_past(")" + std::string(text_.substr(at_ + 1, length)) + '"', at_ + length + 2);
    return Token::Kind::string;
  }

  Token::Kind skip_quoted() {
    const char mark = text_[at_++];
    while (!at_line_end()) {
      if (skip_splice()) continue;
      const char c = text_[at_++];
      if (c == mark) break;
      if (c == '\\' && !at_line_end()) ++at_;
    }
    return mark == '"' ? Token::Kind::string : Token::Kind::character;
  }

  std::size_t punctuator_length(char c) const {
    const char second = peek(1);
    switch (c) {
      case '<':
      case '>':
        if (second == c) return peek(2) == '=' ? 3 : 2;
        return second == '=' ? 2 : 1;
      case '-':
        return second == '>' || second == c || second == '=' ? 2 : 1;
      case '+':
      case '&':
      case '|':
        return second == c || second == '=' ? 2 : 1;
      case '*':
      case '/':
      case '%':
      case '^':
      case '!':
      case '=':
        return second == '=' ? 2 : 1;
      case ':':
      case '#':
        return second == c ? 2 : 1;
      case '.':
        return second == c && peek(2) == c ? 3 : 1;
      default:
        return 1;
    }
  }

  /// Reads a preprocessor line. A line marker is obeyed, and gives a token of Token::Kind::end.
  Token directive() {
    const std::size_t start = at_++;
    const int line = line_;
    std::size_t end = at_;
    std::array<Token, 3> words;
    for (std::size_t count = 0; skip_blanks(), !at_line_end(); ++count) {
      const Token word = token();
      if (count < words.size()) words[count] = word;
      end = at_;
    }
    const std::size_t number = words[0].is("line") ? 1 : 0;
    if (words[number].kind != Token::Kind::number) {
      return {text_.substr(start, end - start), line, file_, Token::Kind::directive};
    }
    move_to(words[number], words[number + 1]);
    return {};
  }

  void move_to(const Token& line, const Token& file) {
    constexpr int kLastLine = 1'000'000'000;  // Leaves room to count on.
    std::from_chars(line.text.data(), line.text.data() + line.text.size(), line_);
    line_ = std::min(line_, kLastLine) - 1;
    if (file.kind != Token::Kind::string) return;
    const auto [known, is_new] = file_numbers_.try_emplace(file.text, files_.size());
    if (is_new) files_.push_back(std::make_shared<const std::string>(string_value(file)));
    file_ = known->second;
  }

  std::string_view text_;
  std::size_t at_ = 0;
  int line_;
  std::uint32_t file_ = 0;
  bool at_line_start_ = true;
  Files& files_;
  std::unordered_map<std::string_view, std::uint32_t> file_numbers_;
};

/// 1 for an opening bracket, -1 for a closing one, else 0.
int nesting_change(const Token& token) {
  if (token.kind != Token::Kind::punctuator) return 0;
  const char c = token.text[0];
  return c == '(' || c == '[' || c == '{' ? 1 : c == ')' || c == ']' || c == '}' ? -1 : 0;
}

}  // namespace

bool Token::is_any(std::initializer_list<std::string_view> spellings) const {
  return std::find(spellings.begin(), spellings.end(), text) != spellings.end();
}

Tokens::Tokens(std::string_view text, std::string file, int line)
    : files_{std::make_shared<const std::string>(std::move(file))} {
  constexpr std::size_t kBytesPerToken = 4;
  tokens_.reserve(text.size() / kBytesPerToken + 1);
  Lexer lexer(text, line, files_);
  do {
    tokens_.push_back(lexer.next());
  } while (tokens_.back().kind != Token::Kind::end);
}

void Tokens::fail(const Token& token, const std::string& message) const {
  throw Error(ErrorKind::source, location(token), message);
}

const Token* closing_bracket(const Token* open, const Token* last) {
  int depth = 0;
  for (const Token* token = open; token < last; ++token) {
    depth += nesting_change(*token);
    if (depth <= 0) return token;
  }
  return last;
}

const Token* end_of_name(TokenRange range) {
  const Token* end = range.first;
  const Token* word = !range.empty() && end->is("::") ? end + 1 : end;
  while (word < range.last && word->is_identifier()) {
    end = word + 1;
    if (end == range.last || !end->is("::")) break;
    word = end + 1;
  }
  return end;
}

std::vector<TokenRange> split(TokenRange range, std::string_view separator) {
  std::vector<TokenRange> parts;
  if (range.empty()) return parts;
  const Token* start = range.first;
  int depth = 0;
  for (const Token& token : range) {
    depth += nesting_change(token);
    if (depth != 0 || !token.is(separator)) continue;
    parts.push_back({start, &token});
    start = &token + 1;
  }
  parts.push_back({start, range.last});
  return parts;
}

std::string spell(TokenRange range) {
  std::string text;
  const char* previous_end = nullptr;
  for (const Token& token : range) {
    if (previous_end != nullptr && previous_end != token.text.data()) text += ' ';
    text += token.text;
    previous_end = token.text.data() + token.text.size();
  }
  return text;
}

std::string quote(TokenRange range) {
  constexpr std::size_t kMostTokens = 40;
  if (range.size() <= kMostTokens) return "'" + spell(range) + "'";
  return "'" + spell({range.first, range.first + kMostTokens}) + " ...'";
}

std::string string_value(const Token& literal) {
  std::string_view text = literal.text;
  const std::size_t open = text.find_first_of("\"'");
  if (open == kNotFound) return {};
  const char mark = text[open];
  const bool is_raw = open > 0 && text[open - 1] == 'R';
  text.remove_prefix(open + 1);
  if (!text.empty() && text.back() == mark) text.remove_suffix(1);
  if (const std::size_t delimiter = text.find('('); is_raw && delimiter != kNotFound) {
    text.remove_prefix(delimiter + 1);
    return std::string(text.substr(0, text.rfind(')')));
  }

  std::string value;
  for (std::size_t at = 0; at < text.size();) {
    if (text[at] != '\\' || at + 1 == text.size()) {
      value += text[at++];
      continue;
    }
    // Clang writes the bytes of a file name that are not ASCII in octal.
    const std::string_view escape = text.substr(at + 1, 3);
    unsigned code = 0;
    const auto digits =
        std::from_chars(escape.data(), escape.data() + escape.size(), code, 8).ptr - escape.data();
    const std::size_t control = std::string_view("abtnvfr").find(escape[0]);
    value += digits > 0             ? static_cast<char>(code)
             : control != kNotFound ? "\a\b\t\n\v\f\r"[control]
                                    : escape[0];
    at += 1 + std::max<std::size_t>(digits, 1);
  }
  return value;
}

}  // namespace kiln::cann
