#include "gnu/source_scan.h"

#include "support/text.h"

namespace kiln {
namespace {

/// Skips spaces, block comments and line continuations.
std::string_view skip_blanks(std::string_view text) {
  for (;;) {
    text.remove_prefix(std::min(text.size(), text.find_first_not_of(" \t\r")));
    if (starts_with(text, "\\\n") || starts_with(text, "\\\r\n")) {
      text.remove_prefix(text.find('\n') + 1);
    } else if (const std::size_t end = starts_with(text, "/*") ? text.find("*/", 2) : npos; end != npos) {
      text.remove_prefix(end + 2);
    } else {
      return text;
    }
  }
}

std::string_view take_word(std::string_view& text) {
  std::size_t size = 0;
  while (size < text.size() && is_identifier_char(text[size])) ++size;
  const std::string_view word = text.substr(0, size);
  text.remove_prefix(size);
  return word;
}

/// Notes the <name> or "name" that starts `text`. False if something else does.
bool take_header_name(std::string_view text, SourceScan& scan) {
  if (!starts_with(text, "<") && !starts_with(text, "\"")) return false;
  const bool quoted = text[0] == '"';
  const std::size_t end = text.find_first_of(quoted ? "\"\n" : ">\n", 1);
  if (end == npos || text[end] == '\n') return false;
  if (end > 1) scan.includes.push_back({std::string(text.substr(1, end - 1)), quoted});
  return true;
}

std::string_view line_before(std::string_view text, std::size_t at) {
  const std::size_t start = text.rfind('\n', at) + 1;
  return trim(text.substr(start, at - start));
}

void scan_directives(std::string_view text, SourceScan& scan) {
  for (std::size_t at = text.find('#'); at != npos; at = text.find('#', at + 1)) {
    std::string_view rest = skip_blanks(text.substr(at + 1));
    const std::string_view directive = take_word(rest);
    if (directive != "include" && directive != "include_next" && directive != "import" &&
        directive != "embed")
      continue;
    if (take_header_name(skip_blanks(rest), scan)) continue;
    const std::string_view before = line_before(text, at);
    scan.computes_includes |= before.empty() || ends_with(before, "*/") || before == "\xEF\xBB\xBF";
  }
}

void scan_has_include(std::string_view before, std::string_view rest, SourceScan& scan) {
  if (starts_with(before, "//") || starts_with(before, "/*") || starts_with(before, "* ")) return;
  rest = skip_blanks(rest);
  if (starts_with(rest, "(")) {
    const bool is_own_definition = ends_with(before, "define");
    if (!is_own_definition && !take_header_name(skip_blanks(rest.substr(1)), scan))
      scan.computes_has_include = true;
  } else {
    // "#define HAS __has_include" gives it another name.
    const bool only_tested =
        contains(before, "defined") || contains(before, "ifdef") || contains(before, "ifndef");
    scan.computes_has_include |= starts_with(before, "#") && contains(before, "define") && !only_tested;
  }
}

void scan_builtins(std::string_view text, SourceScan& scan) {
  for (std::size_t at = search(text, "__"); at != npos; at = search(text, "__", at)) {
    std::string_view rest = text.substr(at);
    const std::string_view word = take_word(rest);
    if (at == 0 || !is_identifier_char(text[at - 1])) {
      scan.mentions_clock |= word == "__DATE__" || word == "__TIME__" || word == "__TIMESTAMP__";
      scan.mentions_own_path |= word == "__FILE__" || word == "__BASE_FILE__" || word == "__builtin_FILE";
      if (word == "__has_include" || word == "__has_include_next" || word == "__has_embed") {
        scan_has_include(line_before(text, at), rest, scan);
      }
    }
    at += word.size();
  }
}

bool has_assembler_directive(std::string_view text, std::string_view directive) {
  for (std::size_t at = search(text, directive); at != npos; at = search(text, directive, at + 1)) {
    const std::string_view rest = text.substr(at + directive.size());
    const std::string_view operand = skip_blanks(rest);
    if (starts_with(operand, "\"") || starts_with(operand, "\\")) return true;
  }
  return false;
}

}  // namespace

SourceScan scan_source(std::string_view text) {
  SourceScan scan;
  scan_directives(text, scan);
  scan_builtins(text, scan);
  scan.assembler_reads_files =
      has_assembler_directive(text, ".incbin") || has_assembler_directive(text, ".include");
  return scan;
}

}  // namespace kiln
