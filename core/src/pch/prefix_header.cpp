#include "pch/prefix_header.h"

#include <algorithm>

#include "support/file.h"
#include "support/text.h"

namespace kiln {
namespace {

constexpr std::string_view kTrap = "kiln_prefix_depends_on_";

std::string include_line(const PrefixHeader::Include& include) {
  // Diagnostics then name the user's file, as they would without a prefix.
  const std::string place =
      include.file.empty() ? "" : "#line " + std::to_string(include.line) + " \"" + include.file + "\"\n";
  return place + "#include " + include.operand + "\n";
}

std::string fail_if(const std::string& condition, const std::string& cause) {
  return condition + "\n#error " + cause + "\n#endif\n";
}

/// Too many arguments: an error even in a system header, a stringified argument or an #if.
std::string trap_for(const std::string& macro) {
  const std::string trap = std::string(kTrap) + macro;
  return "#define " + trap + "()\n#define " + macro + " " + trap + "(0, 0)\n";
}

}  // namespace

std::string PrefixHeader::body() const {
  const std::string mark = "#include \"" + std::string(kMark) + "\"\n";
  std::string text;
  for (const Include& include : forced) text += include_line(include);
  text += preamble;
  for (const Include& include : includes) {
    if (!include.guard.empty())
      text += fail_if("#ifdef " + include.guard, "guard") + "#define " + include.guard + "\n";
    text += mark + include_line(include);
  }
  for (const Include& include : includes) text += mark + include_line(include);
  text += mark;
  for (const Include& include : includes) {
    if (!include.guard.empty())
      text += fail_if("#ifndef " + include.guard, "guard") + "#undef " + include.guard + "\n";
  }
  return text;
}

std::string PrefixHeader::text() const {
  std::string text = "#ifdef " + std::string(kProofMacro) + "\n";
  for (const std::string macro : {"__BASE_FILE__", "__INCLUDE_LEVEL__"})
    text += "#undef " + macro + "\n" + trap_for(macro);
  text += "#pragma GCC poison push_macro pop_macro include_alias restrict_expansion poison\n#endif\n";
  text.append(kStartLine).append("\n");
  for (const std::string& macro : variant_macros)
    text += fail_if("#ifdef " + macro, std::string(kTrap) + macro) + trap_for(macro);
  text += body();
  for (const std::string& macro : variant_macros) {
    // A header may have undefined or redefined it without ever expanding it.
    const std::string trap = std::string(kTrap) + macro;
    text += "#undef " + trap + "\n#define " + trap + "(a, b) 0x6b696c6e\n" +
            fail_if("#if " + macro + " != 0x6b696c6e", trap) + "#undef " + macro + "\n#undef " + trap + "\n";
  }
  return text;
}

Digest PrefixHeader::effect(std::string_view preprocessed) const {
  std::string kept;
  for (const std::string_view line : split(preprocessed, "\n")) {
    const auto is_undefined = [&](const std::string& macro) { return line == "#undef " + macro; };
    if (contains(line, kTrap) || trim(line).empty() ||
        std::any_of(variant_macros.begin(), variant_macros.end(), is_undefined))
      continue;
    kept.append(line).append("\n");
  }
  return Digest::of(kept);
}

bool names_the_prefix(std::string_view text) {
  return contains(text, PrefixHeader::kName) || contains(text, PrefixHeader::kSource);
}

PrefixTrace::PrefixTrace(std::string_view printed, std::size_t includes) : included(includes) {
  printed = printed.substr(0, printed.find("Multiple include guards may be useful for:"));
  std::size_t marks = 0;
  bool failed = false;
  for (const std::string_view line : split(printed, "\n")) {
    const std::size_t depth = line.find_first_not_of('.');
    if (depth == 0 || depth == std::string_view::npos || line[depth] != ' ') {
      diagnostics.append(line).append("\n");
      failed = failed || contains(line, "error: ") || contains(line, kTrap);
      const std::size_t trap = macro.empty() ? line.find(kTrap) : std::string_view::npos;
      if (trap == std::string_view::npos) continue;
      for (std::size_t i = trap + kTrap.size(); i < line.size() && is_identifier_char(line[i]); ++i)
        macro += line[i];
    } else if (failed) {
      // Clang reads on after a fatal error.
    } else if (name_of(line) == PrefixHeader::kMark) {
      last = marks < includes ? std::optional(marks) : std::nullopt;
      ++marks;
    } else {
      files.push_back(without_working_folder(line.substr(depth + 1)));
      if (depth == 1 && marks > includes && !unguarded) unguarded = marks - includes - 1;
      if (depth == 1 && last) included.at(*last) = files.back();
    }
  }
  started = marks > 0 || !files.empty();
  complete = marks == 2 * includes + 1;
}

std::string definitions_header(const std::vector<std::string>& definitions) {
  std::string text;
  for (const std::string& definition : definitions) {
    const std::size_t equals = definition.find('=');
    text += "#define " + definition.substr(0, equals) + " " +
            (equals == std::string::npos ? "1" : definition.substr(equals + 1)) + "\n";
  }
  return text;
}

}  // namespace kiln
