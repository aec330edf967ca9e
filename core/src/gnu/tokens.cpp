#include "gnu/tokens.h"

#include <algorithm>
#include <initializer_list>
#include <unordered_map>
#include <utility>

#include "gnu/compiler_line.h"
#include "support/file.h"
#include "support/record.h"
#include "support/text.h"

namespace kiln {
namespace {

using Parts = std::initializer_list<std::string_view>;

bool contains_any(std::string_view text, Parts parts) {
  return std::any_of(parts.begin(), parts.end(), [&](std::string_view part) { return contains(text, part); });
}

/// The command's flags, and the pragmas that turn a warning on.
std::string settings_of(std::string_view preprocessed, const Args& args) {
  std::string settings;
  for (const Arg& arg : args) {
    if (starts_with(arg.text, "-") && !starts_with(arg.text, "-D") && !starts_with(arg.text, "-Wno-"))
      settings.append(arg.text).append("\n");
  }
  for (std::size_t at = 0; (at = search(preprocessed, " diagnostic ", at + 1)) != npos;) {
    const std::string_view rest = preprocessed.substr(at, preprocessed.find('\n', at) - at);
    if (!contains(rest, "ignored")) settings.append(rest).append("\n");
  }
  return settings;
}

/// The assembler would then read a file's comments too.
bool may_embed_a_file(std::string_view preprocessed) {
  for (std::size_t at = 0; (at = search(preprocessed, "asm", at)) != npos; ++at) {
    const std::string_view statement = preprocessed.substr(at, closing_bracket(preprocessed, at) - at);
    if (contains_any(lower(join(split(statement, "\" \t\n"), "")), {".incbin", ".include"})) return true;
  }
  return false;
}

/// How much of the source, besides its tokens, can reach the result.
enum class Reach { layout, positions, comments };

bool is_from_gcc(std::string_view preprocessed) {
  constexpr std::size_t kPreamble = 4096;
  return contains(preprocessed.substr(0, kPreamble), "\"<command-line>\"");
}

Reach reach_of(std::string_view preprocessed, const Args& args, std::string_view settings) {
  const bool is_gcc = is_from_gcc(preprocessed);
  if (contains_any(settings, {"documentation", "-Weverything", "fallthrough=1", "-traditional", "embed-"}) ||
      may_embed_a_file(preprocessed))
    return Reach::comments;
  // Clang puts a checksum of each file into its debug information.
  if (may_hide_paths(args)) return is_gcc ? Reach::positions : Reach::comments;
  const bool has_positions =
      find_option(args, gnu::kUnsafeWithPch) ||
      contains_any(settings, {"sanitiz", "openmp", "openacc", "debug"}) ||
      contains_any(preprocessed, {"__builtin_LINE", "__builtin_COLUMN", "__builtin_source_location"}) ||
      // Clang names a lambda by its place.
      (!is_gcc && contains_any(preprocessed, {"__PRETTY_FUNCTION__", "FUNCSIG", "__builtin_dump_struct"}));
  return has_positions ? Reach::positions : Reach::layout;
}

/// What follows "#pragma" in a trimmed line, or nothing for any other.
std::string_view pragma_in(std::string_view line) {
  constexpr std::string_view kStart = "#pragma ";
  return starts_with(line, kStart) ? trim(line.substr(kStart.size())) : "";
}

/// When it compiles, GCC lets these define macros or turn the preprocessor's warnings on. With -E it does
/// not. Its own headers, such as immintrin.h, close theirs and work either way.
bool steers_the_preprocessor(std::string_view pragma, const LineMarker& place) {
  if (!starts_with(pragma, "GCC ")) return false;
  if (contains_any(pragma, {" target", " optimize"}))
    return !place.is_system || !contains(place.file, "/lib/gcc/");
  return !place.is_system && contains(pragma, " diagnostic ") && contains_any(pragma, {" warning", " error"});
}

/// The identifiers after the pragma's name.
void add_words(std::string_view pragma, std::set<std::string>& words) {
  const bool has_namespace = starts_with(pragma, "GCC ") || starts_with(pragma, "clang ");
  if (has_namespace) pragma = trim(pragma.substr(pragma.find(' ')));
  if (has_namespace && (starts_with(pragma, "diagnostic ") || starts_with(pragma, "visibility "))) return;
  for (std::size_t at = 0, end = 0; at < pragma.size(); at = end + 1) {
    for (end = at; end < pragma.size() && is_identifier_char(pragma[end]);) ++end;
    const std::string_view word = pragma.substr(at, end - at);
    if (at != 0 && is_identifier(word) && start_of_literal(pragma, at) == npos) words.emplace(word);
  }
}

}  // namespace

Digest TokenPlaces::named_in(std::string_view messages) const {
  std::string named;
  for (const auto& [file, places] : files) {
    if (!messages.empty() && contains(messages, name_of(file))) named += file + encode(Digest::of(places));
  }
  return named.empty() ? Digest() : Digest::of(named);
}

Digest TokenPlaces::all() const {
  std::vector<Digest> digests;
  digests.reserve(files.size());
  // Without the names, and so in an order that does not follow them: a generated file may bear its binary's.
  for (const auto& [file, places] : files) digests.push_back(Digest::of(places));
  std::sort(digests.begin(), digests.end(), [](const Digest& a, const Digest& b) { return a.low < b.low; });
  return Digest::of(encode(digests));
}

bool has_debug_information_or_bitcode(std::string_view object) {
  return starts_with(object, "BC\xC0\xDE") || contains_any(object, {"debug_info", "debug_line", ".gnu.lto_"});
}

bool shows_unasked_positions(std::string_view object, const Args& args, bool has_positions) {
  return (has_debug_information_or_bitcode(object) && !may_hide_paths(args)) ||
         (!has_positions &&
          contains_any(object, {"__ubsan_", "__asan_", "__hwasan_", "__llvm_prf", "__kmpc_"}));
}

bool uses_pretty_function(std::string_view preprocessed) {
  constexpr std::string_view kName = "__PRETTY_FUNCTION__";
  for (std::size_t at = 0; (at = search(preprocessed, kName, at)) != npos; at += kName.size()) {
    if (!ends_with(preprocessed.substr(0, at), "__extension__ ")) return true;
  }
  return false;
}

std::optional<Tokens> describe_tokens(std::string_view preprocessed, const Args& args, const Roots& roots,
                                      const LayoutOf& layout_of) {
  const std::string settings = settings_of(preprocessed, args);
  const Reach reach = reach_of(preprocessed, args, settings);
  if (reach == Reach::comments || !starts_with(preprocessed, "# ")) return std::nullopt;
  const bool with_indentation = contains_any(settings, {"-Wall", "misleading-indentation"});

  const bool is_gcc = is_from_gcc(preprocessed);

  struct File {
    const SourceLayout* layout = nullptr;
    std::size_t previous = 0;
    std::string name;  ///< With placeholders for the roots.
    std::string* places = nullptr;
    std::size_t number = 0;  ///< In the order in which the files first appear.
  };
  std::unordered_map<std::string, File> files;
  File* file = nullptr;
  LineMarker place;
  std::string origin;  // Of the last tokens.
  bool has_moved = false;
  Tokens tokens{{}, reach == Reach::positions};
  std::string& description = tokens.description;
  description.reserve(2 * preprocessed.size());
  for (std::size_t start = 0, end = 0; start < preprocessed.size(); start = end + 1) {
    end = end_of_preprocessed_line(preprocessed, start);
    const std::string_view line = preprocessed.substr(start, end - start);
    if (std::optional<LineMarker> marker = LineMarker::parse(line)) {
      place = std::move(*marker);
      const File* before = std::exchange(file, &files[place.file]);
      if (file->places == nullptr) {
        *file = {nullptr, 0, roots.abstract(place.file), nullptr, files.size()};
        file->places = &tokens.places.files[file->name];
      }
      const bool is_entered = place.enters || before == nullptr;
      if (is_entered) file->layout = layout_of(place);
      if (is_entered) file->previous = 0;
      if (before != nullptr && before != file)
        *file->places += "#" + encode(before->number) + encode(place.line);
      if (is_entered && reach == Reach::positions)
        description += file->name + encode(file->layout != nullptr ? file->layout->positions() : Digest());
      if (reach == Reach::positions) description += encode(place.line);
      has_moved = true;
      continue;
    }
    const std::size_t first = place.line;
    ++place.line;
    for (std::size_t at = 0; (at = line.find('\n', at)) != npos; ++at) ++place.line;
    const std::string_view trimmed = trim(line);
    if (file == nullptr || trimmed.empty()) continue;
    if (const std::string_view pragma = pragma_in(trimmed); !pragma.empty()) {
      if (is_gcc && steers_the_preprocessor(pragma, place)) return std::nullopt;
      add_words(pragma, tokens.words_in_pragmas);
    }
    // A system header's tokens draw no warnings.
    if (std::exchange(has_moved, false)) {
      std::string now = file->name + (place.is_system ? "\n3" : "\n");
      if (now != origin) description += now;
      origin = std::move(now);
    }
    description.append(line).push_back('\n');
    *file->places += encode(first);
    for (std::size_t number = first; file->layout != nullptr && number < place.line; ++number)
      file->layout->describe(number, std::exchange(file->previous, number), with_indentation, description);
  }
  if (file == nullptr) return std::nullopt;
  return tokens;
}

}  // namespace kiln
