#include "gnu/depfile.h"

#include <algorithm>
#include <set>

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

std::vector<std::string> files_entered(std::string_view preprocessed) {
  std::set<std::string> files;
  for (const std::string_view line : split(preprocessed, "\n")) {
    // # LINE "NAME" FLAGS, where the flag 1 marks an #include and its absence a #line.
    const std::size_t open = starts_with(line, "# ") ? line.find('"') : std::string_view::npos;
    const std::size_t close = open == std::string_view::npos ? open : line.rfind('"');
    if (close == open || !starts_with(line.substr(close), "\" 1") || line[open + 1] == '<') continue;
    std::string name;
    for (std::size_t i = open + 1; i < close; ++i) {
      if (line[i] == '\\' && i + 3 < close && line[i + 1] >= '0' && line[i + 1] <= '3') {
        name += static_cast<char>(((line[i + 1] & 7) << 6) | ((line[i + 2] & 7) << 3) | (line[i + 3] & 7));
        i += 3;
      } else {
        name += line[line[i] == '\\' ? ++i : i];
      }
    }
    files.insert(std::move(name));
  }
  return {files.begin(), files.end()};
}

}  // namespace kiln
