#include "gnu/twin_name.h"

#include <algorithm>

#include "gnu/source_layout.h"
#include "gnu/tokens.h"
#include "support/elf.h"
#include "support/text.h"

namespace kiln {
namespace {

/// An optimiser can fold such a text into instructions, where no search of the object finds it.
bool may_spell_a_function_name(std::string_view preprocessed, std::size_t first_use) {
  const auto names = {"__func__", "__FUNCTION__", "__PRETTY_FUNCTION__", "__FUNCSIG__", "typeid"};
  const auto follows = [&](std::string_view name) { return search(preprocessed, name, first_use) != npos; };
  // An earlier function learns the name from its caller, or from its template arguments.
  return std::any_of(names.begin(), names.end(), follows) || contains(preprocessed, "__builtin_FUNC") ||
         uses_pretty_function(preprocessed);
}

bool names_a_section(std::string_view before_literal) {
  const std::string words = join(split(before_literal, " \t"), "");
  return ends_with(words, "section(") || ends_with(words, "section__(");
}

/// As a C++ symbol spells an identifier.
std::string mangled(const std::string& word) {
  return std::to_string(word.size()) + word;
}

}  // namespace

std::optional<TwinName> TwinName::find(std::string_view preprocessed, std::string name) {
  TwinName found;
  std::size_t first_use = npos;
  for (std::size_t at = 0; (at = search(preprocessed, name, at)) != npos; at += name.size()) {
    const std::size_t start = preprocessed.rfind('\n', at) + 1;
    const std::string_view line = preprocessed.substr(start, preprocessed.find('\n', at) - start);
    if (LineMarker::parse(line)) continue;
    const std::size_t literal = start_of_literal(line, at - start);
    if (literal != npos && !names_a_section(line.substr(0, literal))) return std::nullopt;
    first_use = std::min(first_use, at);
    std::size_t from = at - start;
    std::size_t to = from + name.size();
    while (from > 0 && is_identifier_char(line[from - 1])) --from;
    while (to < line.size() && is_identifier_char(line[to])) ++to;
    const std::string_view word = line.substr(from, to - from);
    // Symbols are made by adding to the name. Any other word, such as a builtin's, may mean something by it.
    if (starts_with(word, "__") || preprocessed.substr(at + name.size(), 1) != "_") return std::nullopt;
    found.words_.emplace_back(word);
  }
  if (first_use != npos && may_spell_a_function_name(preprocessed, first_use)) return std::nullopt;
  std::sort(found.words_.begin(), found.words_.end(),
            [](const std::string& a, const std::string& b) { return a.size() > b.size(); });
  found.name_ = std::move(name);
  return found;
}

std::string TwinName::adopt_symbol(std::string_view symbol, const std::string& other) const {
  if (!contains(symbol, other)) return std::string(symbol);
  std::vector<std::pair<std::string, std::string>> spellings;
  for (const std::string& word : words_) {
    std::string theirs = word;
    replace_all(theirs, name_, other);
    if (contains(symbol, "_Z")) spellings.emplace_back(mangled(theirs), mangled(word));
    spellings.emplace_back(std::move(theirs), word);
  }
  std::string result;
  while (!symbol.empty()) {
    const auto found = std::find_if(spellings.begin(), spellings.end(), [&](const auto& spelling) {
      return starts_with(symbol, spelling.first);
    });
    result += found != spellings.end() ? std::string_view(found->second) : symbol.substr(0, 1);
    symbol.remove_prefix(found != spellings.end() ? found->first.size() : 1);
  }
  return result;
}

std::optional<std::string> TwinName::adopt_object(std::string_view object, const std::string& other) const {
  const std::optional<std::string> nameless =
      with_renamed_symbols(object, [](std::string_view) { return ""; });
  if (!nameless || contains(*nameless, other) || !is_uncompressed_elf(object)) return std::nullopt;
  return with_renamed_symbols(object, [&](std::string_view symbol) { return adopt_symbol(symbol, other); });
}

std::optional<std::string> TwinName::adopt_messages(std::string_view messages,
                                                    const std::string& other) const {
  // A name of another length would move the columns of a quoted line. GCC's "In function" quotes none.
  for (const std::string_view line : split(messages, "\n")) {
    if (other.size() != name_.size() && contains(line, other) && !contains(line, ": In "))
      return std::nullopt;
  }
  return adopt_symbol(messages, other);
}

}  // namespace kiln
