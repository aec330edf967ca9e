#include "ascend/init/cmake_options.h"

#include <algorithm>
#include <optional>

#include "kiln/value.h"

namespace kiln::cann {
namespace {

struct Command {
  std::string name;
  std::vector<std::string> arguments;
  int line = 0;
};

class CommandReader {
 public:
  explicit CommandReader(std::string_view text) : rest_(text) {
    if (rest_.substr(0, 3) == "\xEF\xBB\xBF") rest_.remove_prefix(3);
  }

  std::optional<Command> next() {
    Command command;
    int depth = 0;
    for (skip_blanks(); !rest_.empty(); skip_blanks()) {
      if (rest_[0] == '(' || rest_[0] == ')') {
        depth += take() == '(' ? 1 : -1;
        if (depth <= 0) return command;
      } else if (depth > 0) {
        command.arguments.push_back(word());
      } else {
        command.line = line_;
        command.name = word();
      }
    }
    return std::nullopt;
  }

 private:
  static bool is_blank(char c) { return c == ' ' || c == '\t' || c == '\r' || c == '\n'; }

  char take() {
    const char c = rest_[0];
    rest_.remove_prefix(1);
    if (c == '\n') ++line_;
    return c;
  }

  void skip_blanks() {
    while (!rest_.empty() && (is_blank(rest_[0]) || rest_[0] == '#')) {
      if (take() != '#') continue;
      const std::string_view end = rest_.substr(0, 2) == "[[" ? "]]" : "\n";
      while (!rest_.empty() && rest_.substr(0, end.size()) != end) take();
      if (end == "]]") rest_.remove_prefix(std::min(end.size(), rest_.size()));
    }
  }

  /// Quotes that open a word only group it; later ones belong to it, as in -DNAME="a b".
  std::string word() {
    const bool is_quoted = rest_[0] == '"';
    bool in_quotes = false;
    std::string text;
    while (!rest_.empty() && (in_quotes || (!is_blank(rest_[0]) && rest_[0] != '(' && rest_[0] != ')'))) {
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

CompileOptions read_call(const Command& command) {
  CompileOptions call;
  call.line = command.line;
  std::string_view section = "OP_NAME";  // The older form has the name first, with no keyword.
  for (const std::string& word : command.arguments) {
    if (word == "OP_NAME" || word == "COMPUTE_UNIT" || word == "OPTIONS") {
      section = word;
    } else if (section == "OP_NAME") {
      call.op_name = word;
    } else if (!word.empty()) {
      (section == "OPTIONS" ? call.options : call.chips).push_back(word);
    }
  }
  return call;
}

}  // namespace

std::vector<CompileOptions> read_compile_options(std::string_view text) {
  std::vector<CompileOptions> calls;
  std::vector<bool> certain{true};  // For each open block, whether it always runs.
  CommandReader reader(text);
  while (const auto command = reader.next()) {
    const auto is_any = [&](std::initializer_list<std::string_view> names) {
      return std::any_of(names.begin(), names.end(),
                         [&](auto name) { return same_key(command->name, name); });
    };
    if (is_any({"if", "foreach", "while", "function", "macro"})) {
      // The vendor's projects set this switch in every build outside the vendor's own tree.
      certain.push_back(certain.back() &&
                        command->arguments == std::vector<std::string>{"BUILD_OPEN_PROJECT"});
    } else if (is_any({"else", "elseif"})) {
      certain.back() = false;
    } else if (is_any({"endif", "endforeach", "endwhile", "endfunction", "endmacro"})) {
      if (certain.size() > 1) certain.pop_back();
    } else if (is_any({"add_ops_compile_options"})) {
      calls.push_back(read_call(*command));
      calls.back().is_conditional = !certain.back();
    }
  }
  return calls;
}

}  // namespace kiln::cann
