#include "gnu/source_layout.h"

#include <algorithm>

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

}  // namespace

std::string with_blank_comments(std::string_view text) {
  std::string blanked(text);
  for (std::size_t at = 0; (at = text.find_first_of("/\"'", at)) != npos;) {
    const std::string_view opening = text.substr(at, 2);
    if (opening != "//" && opening != "/*") {
      at = text[at] == '/' || is_digit_separator(text, at) ? at + 1 : past_literal(text, at);
      continue;
    }
    const std::size_t end = opening == "//" ? end_of_line(text, at) : past(text, "*/", at + 2);
    for (; at < end; ++at) blanked[at] = text[at] == '\n' ? '\n' : ' ';
  }
  return blanked;
}

std::size_t start_of_literal(std::string_view line, std::size_t at) {
  for (std::size_t open = 0, end = 0; (open = line.find_first_of("\"'", end)) < at;) {
    end = is_digit_separator(line, open) ? open + 1 : past_literal(line, open);
    if (end > at) return open;
  }
  return npos;
}

SourceLayout::SourceLayout(std::string_view text) {
  const std::string blanked = with_blank_comments(text);
  std::string positions;
  for (std::size_t start = 0, end = 0; start < text.size(); start = end + 1) {
    end = end_of_line(text, start);
    const std::string_view written = text.substr(start, end - start);
    std::string_view code = std::string_view(blanked).substr(start, end - start);
    Line& line = lines_.emplace_back();
    if (const std::size_t first = written.find_first_not_of(kBlanks); first != npos)
      line.indentation = width_of(written.substr(0, first));
    if (code != written && contains(lower(written), "fall") && contains(lower(written), "thr"))
      line.fall_through = Digest::of(written).low;
    code = code.substr(0, code.find_last_not_of(kBlanks) + 1);
    positions.append(code).append(line.fall_through != 0 ? written : "").append("\n");
    if (code.empty()) continue;
    const std::size_t first = code.find_first_not_of(kBlanks);
    line.is_directive = code[first] == '#';
    line.code = Digest::of(std::string(code.substr(0, first)) + join(split(code, kBlanks), " ")).low;
  }
  positions_ = Digest::of(std::string_view(positions).substr(0, positions.find_last_not_of('\n') + 1));
}

void SourceLayout::describe(std::size_t line, std::size_t previous, bool with_indentation,
                            std::string& description) const {
  if (line == 0 || line > lines_.size()) return;
  const Line& own = lines_[line - 1];
  bool is_set_off = false;  // Then no compiler calls its indentation misleading.
  for (std::size_t index = std::min(previous, line - 1); index < line; ++index) {
    const Line& between = lines_[index];
    is_set_off = is_set_off || between.is_directive || between.indentation < own.indentation;
    if (between.fall_through != 0) description += encode(between.fall_through);
  }
  description += encode(own.code);
  if (with_indentation && own.indentation > 0 && is_set_off) description += '<';
}

}  // namespace kiln
