#include "gnu/tokens.h"

#include <algorithm>
#include <initializer_list>
#include <unordered_map>
#include <utility>

#include "gnu/compiler_line.h"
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
  for (std::size_t at = 0; (at = search(preprocessed, "asm", at + 1)) != npos;) {
    const std::string_view statement = preprocessed.substr(at, preprocessed.find(')', at) - at);
    if (contains_any(lower(join(split(statement, "\" \t\n"), "")), {".incbin", ".include"})) return true;
  }
  return false;
}

/// How much of the source, besides its tokens, can reach the result.
enum class Reach { layout, positions, comments };

Reach reach_of(std::string_view preprocessed, const Args& args, std::string_view settings) {
  constexpr std::size_t kPreamble = 4096;
  const bool is_gcc = contains(preprocessed.substr(0, kPreamble), "\"<command-line>\"");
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
      (!is_gcc && contains_any(preprocessed, {"__PRETTY_FUNCTION__", "FUNCSIG"}));
  return has_positions ? Reach::positions : Reach::layout;
}

}  // namespace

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

  struct File {
    const SourceLayout* layout = nullptr;
    std::size_t previous = 0;
  };
  std::unordered_map<std::string, File> files;
  File* file = nullptr;
  LineMarker place;
  std::string origin;  // Of the last tokens.
  bool has_moved = false;
  std::string description;
  description.reserve(preprocessed.size());
  for (std::size_t start = 0, end = 0; start < preprocessed.size(); start = end + 1) {
    end = std::min(preprocessed.size(), preprocessed.find('\n', start));
    const std::string_view line = preprocessed.substr(start, end - start);
    if (std::optional<LineMarker> marker = LineMarker::parse(line)) {
      place = std::move(*marker);
      const bool is_entered = place.enters || file == nullptr;
      file = &files[place.file];
      if (is_entered) *file = {layout_of(place)};
      if (is_entered && reach == Reach::positions)
        description += roots.abstract(place.file) +
                       encode(file->layout != nullptr ? file->layout->positions() : Digest());
      if (reach == Reach::positions) description += encode(place.line);
      has_moved = true;
      continue;
    }
    const std::size_t number = place.line++;
    if (file == nullptr || trim(line).empty()) continue;
    // A system header's tokens draw no warnings.
    if (std::exchange(has_moved, false)) {
      std::string now = roots.abstract(place.file) + (place.is_system ? "\n3" : "\n");
      if (now != origin) description += now;
      origin = std::move(now);
    }
    description.append(line).append("\n");
    if (file->layout != nullptr)
      file->layout->describe(number, std::exchange(file->previous, number), with_indentation, description);
  }
  if (file == nullptr) return std::nullopt;
  return Tokens{std::move(description), reach == Reach::positions};
}

}  // namespace kiln
