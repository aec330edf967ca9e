#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "support/digest.h"

namespace kiln {

/// How a source file is written, apart from its comments. Preprocessed text does not show that, but warnings
/// and debug information follow it.
class SourceLayout {
 public:
  explicit SourceLayout(std::string_view text);

  /// Of every character outside the comments, with its line and column.
  const Digest& positions() const { return positions_; }
  /// After #line, the compiler's line numbers say nothing of this file. A fall-through comment in a macro
  /// acts on lines that are not its own.
  bool counts_byte_by_byte() const { return counts_byte_by_byte_; }
  /// Appends what can decide a warning about line `line`, where `previous` is the last one that gave tokens.
  void describe(std::size_t line, std::size_t previous, bool with_indentation,
                std::string& description) const;

 private:
  struct Line {
    std::uint64_t code = 0;              ///< A hash of its indentation and its words.
    std::uint64_t fall_through = 0;      ///< A hash of its text, if that may be such a comment as GCC heeds.
    std::uint64_t guard_columns = 0;     ///< See `up_to_guarded_statement`.
    std::size_t indentation = SIZE_MAX;  ///< The most for an empty line.
    bool is_directive = false;
  };

  std::vector<Line> lines_;
  Digest positions_;
  bool counts_byte_by_byte_ = false;
};

/// What stays of a file when its comments are edited. Both digests are nothing if the language or a flag
/// could decide where a comment ends.
struct CodeDigests {
  /// Equal for two versions only if they have the same code in the same places.
  Digest code;
  /// Equal only if they also differ in nothing but plain ASCII words within comments, of which no compiler
  /// warns.
  Digest all_but_words;
  bool embeds_a_file = false;  ///< With #embed, which takes a file's comments too.

  static CodeDigests of(std::string_view text);

  template <typename Self, typename Io>
  static void fields(Self& self, Io& io) {
    io(self.code, self.all_but_words, self.embeds_a_file);
  }
};

/// Of the line at `start`, or of the last one that a raw string which begins in it reaches.
std::size_t end_of_preprocessed_line(std::string_view text, std::size_t start);

/// Where the string or character literal starts that holds `line[at]`; npos if none does.
std::size_t start_of_literal(std::string_view line, std::size_t at);

/// The first ')' from `from` on that is in no string, or npos.
std::size_t closing_bracket(std::string_view text, std::size_t from);

}  // namespace kiln
