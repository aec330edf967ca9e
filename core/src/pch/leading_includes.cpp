#include "pch/leading_includes.h"

#include <algorithm>
#include <optional>

#include "support/text.h"

namespace kiln {
namespace {

/// Reads a file's directives for as long as there is no doubt about them.
class Directives {
 public:
  explicit Directives(std::string_view text) : text_(text), rest_(text) {
    if (starts_with(rest_, "\xEF\xBB\xBF")) rest_.remove_prefix(3);
  }

  int line() const { return 1 + static_cast<int>(std::count(text_.data(), rest_.data(), '\n')); }

  /// The operand, if the next thing in the file is this directive on one plain line.
  std::optional<std::string_view> take(std::string_view directive) {
    skip_comments();
    const std::string_view line = rest_.substr(0, rest_.find('\n'));
    if (!starts_with(line, "#") || contains(line, "\\") || contains(trim(line), "\r")) return std::nullopt;
    std::string_view operand = trim(line.substr(1));
    if (!starts_with(operand, directive)) return std::nullopt;
    operand.remove_prefix(directive.size());
    if (operand.empty() || is_identifier_char(operand[0])) return std::nullopt;
    const std::size_t block = operand.find("/*");
    if (block != npos && (operand.find("*/", block + 2) != operand.size() - 2)) return std::nullopt;
    rest_.remove_prefix(line.size());
    return trim(operand.substr(0, std::min(block, operand.find("//"))));
  }

 private:
  void skip_comments() {
    for (;;) {
      rest_.remove_prefix(std::min(rest_.size(), rest_.find_first_not_of(" \t\r\n")));
      const bool is_block = starts_with(rest_, "/*");
      const std::size_t end = is_block                   ? rest_.find("*/", 2)
                              : starts_with(rest_, "//") ? rest_.find('\n')
                                                         : npos;
      if (end == npos) return;
      // A line splice or a lone CR could end a comment somewhere else.
      const std::string_view comment = rest_.substr(0, end);
      if (is_block ? contains(comment, "*\\")
                   : ends_with(trim(comment), "\\") || contains(trim(comment), "\r"))
        return;
      rest_.remove_prefix(end + (is_block ? 2 : 0));
    }
  }

  std::string_view text_;
  std::string_view rest_;
};

}  // namespace

LeadingIncludes leading_includes(std::string_view text) {
  LeadingIncludes result;
  Directives directives(text);
  if (const auto pragma = directives.take("pragma"); pragma && *pragma != "once") return {};
  if (const auto guard = directives.take("ifndef")) {
    if (!is_identifier(*guard) || directives.take("define") != guard) return {};
    result.guard = *guard;
  }
  while (const std::optional<std::string_view> operand = directives.take("include")) {
    const bool quoted = matches("\"*\"", *operand);
    const std::string_view name = operand->size() > 2 ? operand->substr(1, operand->size() - 2) : "";
    if ((!quoted && !matches("<*>", *operand)) || name.empty() || name.find_first_of("\"<>") != npos) break;
    result.includes.push_back({std::string(name), quoted, directives.line()});
  }
  return result;
}

}  // namespace kiln
