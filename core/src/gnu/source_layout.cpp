#include "gnu/source_layout.h"

#include <algorithm>
#include <utility>

#include "support/record.h"
#include "support/text.h"

namespace kiln {
namespace {

constexpr std::string_view kBlanks = " \t\r\f\v";

/// Just past `end`, or the end of the text.
std::size_t past(std::string_view text, std::string_view end, std::size_t from) {
  const std::size_t at = text.find(end, from);
  return at == npos ? text.size() : at + end.size();
}

std::string_view without_trailing(std::string_view text, std::string_view characters) {
  return text.substr(0, text.find_last_not_of(characters) + 1);
}

std::size_t end_of_line(std::string_view text, std::size_t from) {
  return std::min(text.size(), text.find('\n', from));
}

/// An open quote ends with its line, as in "#error don't".
std::size_t past_literal(std::string_view text, std::size_t open) {
  if (text[open] == '"' && open > 0 && text[open - 1] == 'R') {
    const std::size_t bracket = text.find_first_of("(\n \"", open + 1);
    if (bracket != npos && text[bracket] == '(')
      return past(text, ")" + std::string(text.substr(open + 1, bracket - open - 1)) + "\"", bracket);
  }
  std::size_t at = open + 1;
  while (at < text.size() && text[at] != text[open] && text[at] != '\n') at += text[at] == '\\' ? 2 : 1;
  return at + 1;
}

bool is_digit_separator(std::string_view text, std::size_t quote) {
  std::size_t start = quote;
  while (start > 0 && (is_identifier_char(text[start - 1]) || text[start - 1] == '\'')) --start;
  return text[quote] == '\'' && start < quote && text[start] >= '0' && text[start] <= '9';
}

std::size_t width_of(std::string_view indentation) {
  constexpr std::size_t kTabWidth = 8;
  std::size_t width = 0;
  for (const char c : indentation) width = c == '\t' ? (width / kTabWidth + 1) * kTabWidth : width + 1;
  return width;
}

bool continues_a_line(std::string_view text) {
  for (std::size_t at = 0; (at = text.find('\\', at)) != npos; ++at) {
    const std::size_t next = text.find_first_not_of(kBlanks, at + 1);
    if (next == npos || text[next] == '\n') return true;
  }
  return false;
}

/// Trigraphs, a comment's opening that is split over lines, and a line that ends in CR alone.
bool has_odd_spelling(std::string_view text) {
  for (std::size_t at = 0; (at = text.find('\r', at)) != npos; ++at) {
    if (text.substr(at, 2) != "\r\n") return true;
  }
  return contains(text, "?\?/") || contains(text, "?\?'") || contains(text, "/\\");
}

/// As in `#include <a//b.h>`.
bool may_be_in_a_header_name(std::string_view code_before) {
  const std::size_t last = code_before.find_last_of("<>\n \t");
  return last != npos && code_before[last] == '<';
}

struct Blanked {
  std::string text;  ///< With a space for each character of a comment.
  bool is_certain;   ///< Every compiler finds the same comments.
};

Blanked blank_comments(std::string_view text) {
  Blanked blanked{std::string(text), !has_odd_spelling(text)};
  for (std::size_t at = 0, end = 0; (at = text.find_first_of("/\"'", end)) != npos;) {
    const std::string_view opening = text.substr(at, 2);
    bool is_certain = true;
    if (opening == "//" || opening == "/*") {
      const std::string_view before = text.substr(end, at - end);
      const std::string_view code_before = std::string_view(blanked.text).substr(0, at);
      end = opening == "//" ? end_of_line(text, at) : past(text, "*/", at + 2);
      // After a backslash, a comment keeps the line from being continued.
      is_certain =
          !may_be_in_a_header_name(code_before) && !ends_with(without_trailing(before, kBlanks), "\\");
      blanked.text.replace(at, end - at, end - at, ' ');
    } else if (text[at] == '/' || is_digit_separator(text, at)) {
      end = at + 1;
      is_certain = text[at] == '/';
    } else {
      end = std::min(text.size(), past_literal(text, at));
      const bool is_open = text[end - 1] != text[at];
      is_certain =
          !(at > 0 && text[at - 1] == 'R') && !(is_open && contains(text.substr(at, end - at), "/*"));
    }
    blanked.is_certain = blanked.is_certain && is_certain && !continues_a_line(text.substr(at, end - at));
  }
  return blanked;
}

/// GCC heeds a comment such as "fall through".
bool may_mark_fall_through(std::string_view written, std::string_view code) {
  const std::string lowered = code != written ? lower(written) : "";
  return contains(lowered, "fall") && contains(lowered, "thr");
}

/// The columns of an `if` or its kin, and of a statement after it on the same line, can make the next line's
/// indentation misleading.
std::string_view up_to_guarded_statement(std::string_view code) {
  std::size_t end = 0;
  for (const std::string_view guard : {")", "else"}) {
    if (const std::size_t at = code.rfind(guard); at != npos) end = std::max(end, at + guard.size());
  }
  const std::size_t statement = code.find_first_not_of(kBlanks, end);
  return code.substr(0, statement == npos ? end : statement);
}

Digest digest_of_positions(std::string_view text, std::string_view blanked) {
  std::string positions;
  for (std::size_t start = 0, end = 0; start < text.size(); start = end + 1) {
    end = end_of_line(text, start);
    const std::string_view written = text.substr(start, end - start);
    const std::string_view code = blanked.substr(start, end - start);
    positions.append(without_trailing(code, kBlanks));
    positions.append(may_mark_fall_through(written, code) ? written : "").append("\n");
  }
  return Digest::of(without_trailing(positions, "\n"));
}

/// `text` with one "x" for each run of plain words in a comment.
std::string without_comment_words(std::string_view text, std::string_view blanked) {
  const auto is_plain = [&](std::size_t at) {
    const char c = text[at];
    return blanked[at] == ' ' && c > ' ' && c <= '~' && c != '/' && c != '*' && c != '?' && c != '\\';
  };
  std::string rest;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const bool starts_words = is_plain(at);
    rest += starts_words ? 'x' : text[at];
    for (std::size_t next = at + 1;
         starts_words && next < text.size() && (text[next] == ' ' || is_plain(next)); ++next) {
      if (is_plain(next)) at = next;
    }
  }
  return rest;
}

bool has_embed_directive(std::string_view code) {
  for (std::size_t at = 0; (at = search(code, "embed", at + 1)) != npos;) {
    if (ends_with(without_trailing(code.substr(0, at), kBlanks), "#")) return true;
  }
  return false;
}

}  // namespace

CodeDigests CodeDigests::of(std::string_view text) {
  const Blanked blanked = blank_comments(text);
  if (!blanked.is_certain) return {{}, {}, has_embed_directive(text)};
  // A comment that spans lines joins them, which matters to a directive.
  std::string joined;
  for (std::size_t at = 0, line = 0; (at = text.find('\n', at)) != npos; ++at, ++line) {
    if (blanked.text[at] != '\n') joined += encode(line);
  }
  // A comment's indentation can decide whether that of the code after it is called misleading.
  std::string indentations;
  const std::size_t last_code = without_trailing(blanked.text, " \t\r\n").size();
  for (std::size_t start = 0; start < last_code; start = end_of_line(text, start) + 1) {
    const std::string_view line = text.substr(start, end_of_line(text, start) - start);
    const std::size_t first = line.find_first_not_of(kBlanks);
    indentations.append(first == npos ? "-" : line.substr(0, first)).append("\n");
  }
  const Digest code = Digest::of(encode(digest_of_positions(text, blanked.text)) + indentations + joined);
  return {code, Digest::of(encode(code) + without_comment_words(text, blanked.text)),
          has_embed_directive(blanked.text)};
}

std::size_t end_of_preprocessed_line(std::string_view text, std::size_t start) {
  std::size_t end = end_of_line(text, start);
  if (!contains(text.substr(start, end - start), "R\"")) return end;
  for (std::size_t open = 0, at = start; (open = text.substr(0, end).find_first_of("\"'", at)) != npos;) {
    at = is_digit_separator(text, open) ? open + 1 : past_literal(text, open);
    if (at > end && text[open - 1] == 'R') end = end_of_line(text, at);
  }
  return end;
}

std::size_t closing_bracket(std::string_view text, std::size_t from) {
  std::size_t at = text.find_first_of(")\"", from);
  while (at != npos && text[at] == '"') at = text.find_first_of(")\"", past_literal(text, at));
  return at;
}

std::size_t start_of_literal(std::string_view line, std::size_t at) {
  for (std::size_t open = 0, end = 0; (open = line.find_first_of("\"'", end)) < at;) {
    end = is_digit_separator(line, open) ? open + 1 : past_literal(line, open);
    if (end > at) return open;
  }
  return npos;
}

SourceLayout::SourceLayout(std::string_view text) {
  const Blanked blanked = blank_comments(text);
  positions_ = digest_of_positions(text, blanked.text);
  bool is_continued = false;
  for (std::size_t start = 0, end = 0; start < text.size(); start = end + 1) {
    end = end_of_line(text, start);
    const std::string_view written = text.substr(start, end - start);
    const std::string_view code = std::string_view(blanked.text).substr(start, end - start);
    Line& line = lines_.emplace_back();
    if (const std::size_t first = written.find_first_not_of(kBlanks); first != npos)
      line.indentation = width_of(written.substr(0, first));
    if (may_mark_fall_through(written, code)) line.fall_through = Digest::of(written).low;
    const std::size_t first = code.find_first_not_of(kBlanks);
    const bool continues = std::exchange(is_continued, ends_with(without_trailing(code, kBlanks), "\\"));
    line.is_directive = first != npos && code[first] == '#';
    const std::string_view directive = line.is_directive ? trim(code.substr(first + 1)) : "";
    const bool renumbers_lines = starts_with(directive, "line") || parse_number(directive.substr(0, 1));
    if (renumbers_lines || (line.fall_through != 0 && (continues || starts_with(directive, "define"))))
      counts_byte_by_byte_ = true;
    if (first == npos) continue;
    line.guard_columns = Digest::of(up_to_guarded_statement(code)).low;
    line.code = Digest::of(std::string(code.substr(0, first)) + join(split(code, kBlanks), " ")).low;
  }
}

void SourceLayout::describe(std::size_t line, std::size_t previous, bool with_indentation,
                            std::string& description) const {
  if (line == 0 || line > lines_.size()) return;
  const Line& own = lines_[line - 1];
  // Compilers differ in which of these keeps them from calling the line's indentation misleading.
  bool follows_a_directive = false;
  bool follows_less_indentation = false;
  bool follows_fall_through = previous != 0 && previous < line && lines_[previous - 1].fall_through != 0;
  for (std::size_t index = std::min(previous, line - 1); index < line; ++index) {
    const Line& between = lines_[index];
    follows_a_directive = follows_a_directive || between.is_directive;
    follows_less_indentation = follows_less_indentation || between.indentation < own.indentation;
    // GCC does not carry such a comment past a directive.
    if (follows_fall_through && between.is_directive) description += '#';
    if (between.fall_through != 0) description += encode(between.fall_through);
    follows_fall_through = follows_fall_through || between.fall_through != 0;
  }
  description += encode(own.code);
  if (with_indentation) description += encode(own.guard_columns);
  if (with_indentation && own.indentation > 0)
    description.append(follows_a_directive ? "#" : "").append(follows_less_indentation ? "<" : "");
}

}  // namespace kiln
