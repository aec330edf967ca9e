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
  /// Appends what can decide a warning about line `line`, where `previous` is the last one that gave tokens.
  void describe(std::size_t line, std::size_t previous, bool with_indentation,
                std::string& description) const;

 private:
  struct Line {
    std::uint64_t code = 0;              ///< A hash of its indentation and its words.
    std::uint64_t fall_through = 0;      ///< A hash of its text, if that may be such a comment as GCC heeds.
    std::size_t indentation = SIZE_MAX;  ///< The most for an empty line.
    bool is_directive = false;
  };

  std::vector<Line> lines_;
  Digest positions_;
};

/// A digest that is equal for two versions of a file only if they differ in nothing but the words of their
/// comments. Nothing if the language or a flag could decide where a comment ends.
std::optional<Digest> digest_without_comments(std::string_view text);

/// Where the string or character literal starts that holds `line[at]`; npos if none does.
std::size_t start_of_literal(std::string_view line, std::size_t at);

}  // namespace kiln
