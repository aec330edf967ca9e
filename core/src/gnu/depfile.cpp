#include "gnu/depfile.h"

#include <algorithm>

#include "support/text.h"

namespace kiln {

std::string escape_for_make(std::string_view name) {
  std::string escaped;
  for (const char c : name) {
    if (c == ' ' || c == '#' || c == ':') escaped += '\\';
    if (c == '$') escaped += '$';
    escaped += c;
  }
  return escaped;
}

std::string depfile_text(const std::vector<std::string>& targets,
                         const std::vector<std::string>& prerequisites) {
  std::string text;
  for (const std::string& target : targets) text += (text.empty() ? "" : " ") + escape_for_make(target);
  text += ":";
  for (const std::string& file : prerequisites) text += " \\\n  " + escape_for_make(file);
  text += "\n";
  for (const std::string& file : prerequisites) text += escape_for_make(file) + ":\n";
  return text;
}

std::vector<std::string> parse_depfile(std::string_view text) {
  std::vector<std::string> files;
  std::string word;
  bool past_targets = false;
  const auto end_word = [&] {
    if (past_targets && !word.empty()) files.push_back(word);
    past_targets = past_targets || ends_with(word, ":");
    word.clear();
  };
  for (std::size_t i = 0; i < text.size(); ++i) {
    const char c = text[i];
    const char next = i + 1 < text.size() ? text[i + 1] : '\0';
    if ((c == '\\' && (next == ' ' || next == '#' || next == '\t')) || (c == '$' && next == '$')) {
      word += text[++i];
    } else if (c == '\\' && next == '\n') {
      end_word();
      ++i;
    } else if (c == ' ' || c == '\t' || c == '\n') {
      end_word();
      if (c == '\n' && past_targets) return files;
    } else {
      word += c;
    }
  }
  end_word();
  return files;
}

}  // namespace kiln
