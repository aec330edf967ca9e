#include "ascend/init/cmake_syntax.h"

#include <fnmatch.h>

#include <algorithm>
#include <optional>

#include "util/text.h"

namespace kiln::cann {
namespace {

class CallReader {
 public:
  explicit CallReader(std::string_view text) : rest_(text) {
    if (rest_.substr(0, 3) == "\xEF\xBB\xBF") rest_.remove_prefix(3);
  }

  std::optional<CMakeCall> next() {
    CMakeCall command;
    int depth = 0;
    for (skip_blanks(); !rest_.empty(); skip_blanks()) {
      if (rest_[0] == '(' || rest_[0] == ')') {
        depth += take() == '(' ? 1 : -1;
        if (depth <= 0) return command;
      } else if (depth > 0) {
        command.arguments.push_back({opens_bracket() ? bracket() : word()});
      } else {
        command.line = line_;
        command.name = boost::to_lower_copy(word());
      }
    }
    return std::nullopt;
  }

 private:
  static bool is_blank(char c) { return c == ' ' || c == '\t' || c == '\r' || c == '\n'; }
  static bool ends_word(char c) { return is_blank(c) || c == '(' || c == ')' || c == '#'; }

  char take() {
    const char c = rest_[0];
    rest_.remove_prefix(1);
    if (c == '\n') ++line_;
    return c;
  }

  void skip_blanks() {
    while (!rest_.empty() && (is_blank(rest_[0]) || rest_[0] == '#')) {
      if (take() != '#') continue;
      if (opens_bracket()) {
        bracket();
      } else {
        while (!rest_.empty() && rest_[0] != '\n') take();
      }
    }
  }

  bool opens_bracket() const {
    const std::size_t second = rest_.find_first_not_of('=', 1);
    return second != std::string_view::npos && rest_[0] == '[' && rest_[second] == '[';
  }

  /// What stands between [[ and ]], or between [=[ and ]=] with any number of equals signs.
  std::string bracket() {
    const std::string end = "]" + std::string(rest_.find('[', 1) - 1, '=') + "]";
    rest_.remove_prefix(end.size());
    std::string text;
    while (!rest_.empty() && rest_.substr(0, end.size()) != end) text += take();
    rest_.remove_prefix(std::min(end.size(), rest_.size()));
    return text;
  }

  /// Quotes that open a word only group it; later ones belong to it, as in -DNAME="a b".
  std::string word() {
    const bool is_quoted = rest_[0] == '"';
    bool in_quotes = false;
    std::string text;
    while (!rest_.empty() && (in_quotes || !ends_word(rest_[0]))) {
      const char c = take();
      if (c == '"') in_quotes = !in_quotes;
      if (c == '\\' && !rest_.empty()) {
        text += take();
      } else if (c != '"' || !is_quoted) {
        text += c;
      }
    }
    return text;
  }

  std::string_view rest_;
  int line_ = 1;
};

}  // namespace

bool is_among(std::string_view word, std::initializer_list<std::string_view> words) {
  return std::find(words.begin(), words.end(), word) != words.end();
}

CMakeWords CMakeCall::section(std::string_view keyword,
                              std::initializer_list<std::string_view> keywords) const {
  CMakeWords words;
  std::string_view current;
  for (const CMakeWord& word : arguments) {
    if (is_among(word.text, keywords)) {
      current = word.text;
    } else if (current == keyword) {
      words.push_back(word);
    }
  }
  return words;
}

std::vector<CMakeCall> parse_cmake(std::string_view text) {
  std::vector<CMakeCall> calls;
  std::vector<std::string> definitions;
  CallReader reader(text);
  while (std::optional<CMakeCall> call = reader.next()) {
    if (!definitions.empty()) call->definition = definitions.back();
    if (is_among(call->name, {"function", "macro"}) && !call->arguments.empty())
      definitions.push_back(boost::to_lower_copy(call->arguments[0].text));
    if (is_among(call->name, {"endfunction", "endmacro"}) && !definitions.empty()) definitions.pop_back();
    calls.push_back(std::move(*call));
  }
  return calls;
}

bool may_become(const std::string& text, const std::string& value) {
  std::string pattern;
  int depth = 0;
  bool follows_dollar = false;  // As in $ENV{, where the reference has not opened yet.
  for (const char c : text) {
    if (c == '$') {
      follows_dollar = true;
      pattern += '*';
    } else if (follows_dollar || depth > 0) {
      if (c == '{' || c == '<') ++depth;
      if (c == '}' || c == '>') --depth;
      follows_dollar = follows_dollar && depth == 0;
    } else {
      pattern += c;
    }
  }
  return text == value || fnmatch(pattern.c_str(), value.c_str(), 0) == 0;
}

}  // namespace kiln::cann
