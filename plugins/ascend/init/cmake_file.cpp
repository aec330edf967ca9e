#include "ascend/init/cmake_file.h"

#include <algorithm>
#include <filesystem>

#include "util/text.h"

namespace kiln::cann {
namespace {

/// Follows `set` and `list(APPEND)`. What a block does to a variable is uncertain outside that block.
class CMakeVariables {
 public:
  CMakeVariables(const std::string& folder, CMakeScope inherited)
      : folder_(folder), values_(std::move(inherited)) {
    values_["CMAKE_CURRENT_LIST_DIR"] = {{folder}};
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
    } else if (command.name == "file" && words.size() > 2 &&
               is_among(words[0].text, {"GLOB", "GLOB_RECURSE"})) {
      values_[words[1].text] = glob_patterns(command);
    } else if (command.name == "project") {
      values_["PROJECT_SOURCE_DIR"] = {{folder_}};
    } else if (!is_among(command.name, {"if", "elseif", "while", "message"})) {
      // Any other command that names a variable may change it.
      for (const CMakeWord& word : words) values_.erase(word.text);
    }
  }

  void forget(const CMakeEffects& effects) {
    for (const auto& [name, only_appends] : effects.changes) {
      const bool is_pattern = boost::contains(name, "$");
      auto [at, end] = is_pattern ? std::pair(values_.begin(), values_.end()) : values_.equal_range(name);
      while (at != end) {
        const CMakeWord rest{"${" + at->first + "}", false};
        if (is_cmakes_own(at->first) || !may_become(name, at->first)) {
          ++at;
        } else if (only_appends) {
          if (at->second.empty() || !(at->second.back() == rest)) at->second.push_back(rest);
          ++at;
        } else {
          at = values_.erase(at);
        }
      }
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

  static bool is_cmakes_own(const std::string& name) {
    return is_among(name, {"CMAKE_CURRENT_SOURCE_DIR", "CMAKE_CURRENT_LIST_DIR", "PROJECT_SOURCE_DIR"});
  }

  /// They stand in for the files that they match, and so tell which files a list cannot hold.
  static CMakeWords glob_patterns(const CMakeCommand& command) {
    const CMakeWords& words = command.arguments;
    CMakeWords patterns;
    for (auto word = words.begin() + 2; word != words.end(); ++word) {
      if (word->text == "RELATIVE") return {{"${" + words[1].text + "}", false}};
      if (is_among(word->text, {"CONFIGURE_DEPENDS", "FOLLOW_SYMLINKS", "LIST_DIRECTORIES"})) continue;
      std::filesystem::path pattern = word->text;
      if (words[0].text == "GLOB_RECURSE") pattern.replace_filename("*" + pattern.filename().native());
      patterns.push_back({pattern, false});
    }
    return patterns;
  }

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

std::vector<CMakeCommand> read_cmake_file(std::string_view text, const std::string& folder,
                                          CMakeScope inherited, const FindCMakeEffects& effects_of) {
  std::vector<CMakeCommand> commands;
  CMakeVariables variables(folder, std::move(inherited));
  std::vector<int> blocks;
  std::vector<int> returns;       // Each makes all that follows it conditional.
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
  for (const CMakeCall& call : parse_cmake(text)) {
    CMakeCommand command{{call.name, variables.expand(call.arguments), call.line, call.definition}, returns};
    const std::string& name = call.name;
    if (is_among(name, {"else", "elseif", "endif", "endforeach", "endwhile", "endfunction", "endmacro"}))
      leave();
    if (is_among(name, {"if", "else", "elseif", "foreach", "while", "function", "macro"}))
      enter(name == "if" && always_holds(command.arguments));
    variables.obey(command);
    command.blocks.insert(command.blocks.end(), blocks.begin(), blocks.end());
    if (name == "add_subdirectory") command.passed_on = variables.values();
    if (call.definition.empty()) {
      const CMakeEffects effects = effects_of ? effects_of(command) : CMakeEffects();
      variables.forget(effects);
      if (name == "return" || effects.may_return) returns.push_back(static_cast<int>(commands.size()));
    }
    commands.push_back(std::move(command));
  }
  return commands;
}

}  // namespace kiln::cann
