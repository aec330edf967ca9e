#include "launcher/response_files.h"

#include <cctype>

#include "launcher/compile_line.h"
#include "support/file.h"
#include "support/text.h"

namespace kiln {
namespace {

Args words_in(std::string_view text) {
  Args words;
  bool in_word = false;
  char quote = 0;
  for (std::size_t i = 0; i < text.size(); ++i) {
    const char c = text[i];
    if (quote == 0 && std::isspace(static_cast<unsigned char>(c)) != 0) {
      in_word = false;
      continue;
    }
    if (!std::exchange(in_word, true)) words.emplace_back("");
    if (c == '\\' && i + 1 < text.size()) {
      words.back().text += text[++i];
    } else if (quote == 0 ? c == '"' || c == '\'' : c == quote) {
      quote = quote == 0 ? c : '\0';
    } else {
      words.back().text += c;
    }
  }
  return words;
}

void expand_into(Args& expanded, const Args& words, int& files_left) {
  for (const Arg& word : words) {
    const std::string file = starts_with(word.text, "@") ? word.text.substr(1) : "";
    // Reading a stream would take its words from the compiler.
    if (file.empty() || is_special_path(file) || !is_file(file)) {
      expanded.push_back(word);
      continue;
    }
    if (--files_left < 0) throw NotUnderstood{"it names too many response files"};
    const std::optional<std::string> text = try_read_file(file);
    if (!text || text->find('\0') != npos || starts_with(*text, "\xEF\xBB\xBF"))
      throw NotUnderstood{"compilers differ on how to read " + word.text};
    expand_into(expanded, words_in(*text), files_left);
  }
}

}  // namespace

Args expand_response_files(const Args& words) {
  Args expanded;
  int files_left = 200;
  expand_into(expanded, words, files_left);
  return expanded;
}

}  // namespace kiln
