#include "ascend/init/cmake_file.h"

#include <algorithm>
#include <optional>

#include "util/text.h"

namespace kiln::cann {
namespace {

class CommandReader {
 public:
  explicit CommandReader(std::string_view text) : rest_(text) {
    if (rest_.substr(0, 3) == "\xEF\xBB\xBF") rest_.remove_prefix(3);
  }

  std::optional<CMakeCommand> next() {
    CMakeCommand command;
    int depth = 0;
    for (skip_blanks(); !rest_.empty(); skip_blanks()) {
      if (rest_[0] == '(' || rest_[0] == ')') {
        depth += take() == '(' ? 1 : -1;
        if (depth <= 0) return command;
      } else if (depth > 0) {
        command.arguments.push_back({word()});
      } else {
        command.line = line_;
        command.name = boost::to_lower_copy(word());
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

bool is_among(std::string_view word, std::initializer_list<std::string_view> words) {
  return std::find(words.begin(), words.end(), word) != words.end();
}

/// Follows `set` and `list(APPEND)`. What a block does to a variable is uncertain outside that block.
class CMakeVariables {
 public:
  CMakeVariables(const std::string& folder, CMakeScope inherited)
      : folder_(folder), values_(std::move(inherited)) {
    values_["CMAKE_CURRENT_SOURCE_DIR"] = values_["CMAKE_CURRENT_LIST_DIR"] = {{folder}};
  }

  const CMakeScope& values() const { return values_; }

  CMakeWords expand(const CMakeWords& arguments) const {
    CMakeWords words;
    for (const CMakeWord& argument : arguments) {
      const std::string& text = argument.text;
      const bool is_reference = boost::starts_with(text, "${") && boost::ends_with(text, "}");
      const auto whole = is_reference ? values_.find(text.substr(2, text.size() - 3)) : values_.end();
      if (whole == values_.end()) {
        for (const std::string& item : util::split(text, ';')) words.push_back(expand_inside(item));
      } else if (words.size() + whole->second.size() <= kMaxSize) {
        words.insert(words.end(), whole->second.begin(), whole->second.end());
      } else {
        words.push_back({text, false});
      }
    }
    return words;
  }

  void obey(const CMakeCommand& command) {
    const CMakeWords& words = command.arguments;
    if (command.name == "set" && !words.empty() && command.section("", {"CACHE", "PARENT_SCOPE"}) == words) {
      values_[words[0].text] = {words.begin() + 1, words.end()};
    } else if (command.name == "list" && words.size() > 1 && words[0].text == "APPEND") {
      // A folder above may have begun the list.
      CMakeWords& list =
          values_.try_emplace(words[1].text, CMakeWords{{"${" + words[1].text + "}", false}}).first->second;
      list.insert(list.end(), words.begin() + 2, words.end());
    } else if (command.name == "project") {
      values_["PROJECT_SOURCE_DIR"] = {{folder_}};
    } else if (!is_among(command.name, {"if", "elseif", "while", "message"})) {
      // Any other command that names a variable may change it.
      for (const CMakeWord& word : words) values_.erase(word.text);
    }
  }

  void enter_block() { outside_.push_back(values_); }

  void leave_block() {
    CMakeScope merged = std::move(outside_.back());
    outside_.pop_back();
    for (const auto& [name, inside] : values_) {
      CMakeWords& words = merged.try_emplace(name, CMakeWords{{"${" + name + "}", false}}).first->second;
      auto [replaced, added] = std::mismatch(words.begin(), words.end(), inside.begin(), inside.end());
      for (; replaced != words.end(); ++replaced) replaced->is_known = false;
      for (; added != inside.end() && words.size() < kMaxSize; ++added) words.push_back({added->text, false});
    }
    for (auto at = merged.begin(); at != merged.end();)
      at = values_.count(at->first) == 0 ? merged.erase(at) : std::next(at);
    values_ = std::move(merged);
  }

 private:
  static constexpr std::size_t kMaxSize = 4096;

  CMakeWord expand_inside(const std::string& text) const {
    CMakeWord word;
    for (std::size_t at = 0; at != text.size();) {
      const std::size_t close = text.compare(at, 2, "${") == 0 ? text.find('}', at) : std::string::npos;
      const auto value =
          close == std::string::npos ? values_.end() : values_.find(text.substr(at + 2, close - at - 2));
      if (value != values_.end() && value->second.size() == 1 && value->second[0].is_known &&
          word.text.size() < kMaxSize) {
        word.text += value->second[0].text;
        at = close + 1;
      } else {
        word.is_known = word.is_known && text[at] != '$';
        word.text += text[at++];
      }
    }
    return word;
  }

  const std::string& folder_;
  CMakeScope values_;
  std::vector<CMakeScope> outside_;  ///< As they were before each open block.
};

/// Whether the condition holds whenever the vendor's public projects build all their operators.
bool always_holds(const CMakeWords& condition) {
  const CMakeWords none_is_picked{{"NOT"}, {"NEED_COMPILE_OPS"}, {"OR"}};
  return condition == CMakeWords{{"BUILD_OPEN_PROJECT"}} ||
         (boost::starts_with(condition, none_is_picked) &&
          std::count(condition.begin(), condition.end(), CMakeWord{"AND"}) == 0);
}

}  // namespace

CMakeWords CMakeCommand::section(std::string_view keyword,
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

std::vector<CMakeCommand> read_cmake_file(std::string_view text, const std::string& folder,
                                          CMakeScope inherited) {
  std::vector<CMakeCommand> commands;
  CMakeVariables variables(folder, std::move(inherited));
  std::vector<int> blocks;
  std::vector<bool> always_runs;  // For each open block. Those that do are not in `blocks`.
  const auto enter = [&](bool is_certain) {
    always_runs.push_back(is_certain);
    if (is_certain) return;
    blocks.push_back(static_cast<int>(commands.size()));
    variables.enter_block();
  };
  const auto leave = [&] {
    if (!always_runs.empty() && !always_runs.back()) {
      blocks.pop_back();
      variables.leave_block();
    }
    if (!always_runs.empty()) always_runs.pop_back();
  };
  CommandReader reader(text);
  while (std::optional<CMakeCommand> command = reader.next()) {
    command->arguments = variables.expand(command->arguments);
    const std::string& name = command->name;
    if (is_among(name, {"else", "elseif", "endif", "endforeach", "endwhile", "endfunction", "endmacro"}))
      leave();
    if (is_among(name, {"if", "else", "elseif", "foreach", "while", "function", "macro"}))
      enter(name == "if" && always_holds(command->arguments));
    variables.obey(*command);
    command->blocks = blocks;
    if (name == "add_subdirectory") command->passed_on = variables.values();
    commands.push_back(std::move(*command));
  }
  return commands;
}

}  // namespace kiln::cann
