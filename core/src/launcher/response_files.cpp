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

/// Nothing if the word "@FILE" is to stay as it is.
std::optional<Args> words_behind(std::string_view word, int& files_left) {
  const std::string file(starts_with(word, "@") ? word.substr(1) : "");
  // Reading a stream would take its words from the compiler.
  if (file.empty() || is_special_path(file) || !is_file(file)) return std::nullopt;
  if (--files_left < 0) throw NotUnderstood{"it names too many response files"};
  const std::optional<std::string> text = try_read_file(file);
  if (!text || text->find_first_of(std::string_view("\0\v\f", 3)) != npos ||
      starts_with(*text, "\xEF\xBB\xBF") || ends_with(*text, "\\"))
    throw NotUnderstood{"compilers differ on how to read @" + file};
  return words_in(*text);
}

/// "-Wl,@FILE" has the linker read the file.
std::string with_linker_files_expanded(std::string_view word, int& files_left) {
  std::vector<std::string> pieces;
  for (const std::string_view piece : split(word, ",")) {
    for (const Arg& inner : words_behind(piece, files_left).value_or(Args{std::string(piece)}))
      pieces.push_back(inner.text);
  }
  return join(pieces, ",");
}

void expand_into(Args& expanded, const Args& words, int& files_left) {
  for (const Arg& word : words) {
    if (const std::optional<Args> inner = words_behind(word.text, files_left)) {
      expand_into(expanded, *inner, files_left);
    } else if (starts_with(word.text, "-Wl,") && contains(word.text, ",@")) {
      expanded.emplace_back(with_linker_files_expanded(word.text, files_left));
    } else {
      expanded.push_back(word);
    }
  }
}

}  // namespace

Args expand_response_files(const Args& words) {
  Args expanded;
  int files_left = 200;
  expand_into(expanded, words, files_left);
  return expanded;
}

bool can_replace_response_files(const Args& expanded) {
  // Well within the kernel's limits, which a build may have used the files to avoid.
  constexpr std::size_t kMostBytes = 64 << 10;
  std::size_t bytes = 0;
  for (const Arg& word : expanded) {
    // Compilers differ on empty words, and on a line's end in a word.
    if (word.text.empty() || word.text.find_first_of("\r\n") != npos) return false;
    bytes += word.text.size() + 1;
  }
  return bytes <= kMostBytes;
}

}  // namespace kiln
