#pragma once

#include <optional>
#include <string>
#include <vector>

#include "support/digest.h"
#include "support/file.h"

namespace kiln {

/// The generated header that is precompiled. Compiling it is also the proof that it may be shared:
///
/// - Each macro that differs between variants is defined, as it is in every variant, but so that any
///   expansion of it is an error. That catches conditions, code and token pasting alike.
/// - Each include is given a second time, as the source will give it, and must then be skipped.
/// - Where it is only preprocessed, the macros that describe the main file are such traps too, and the
/// pragmas
///   that the preprocessor would not show are errors. PrefixEffects checks the rest.
struct PrefixHeader {
  static constexpr std::string_view kName = "kiln-prefix.cpp";
  /// A header of one line, `kMarkLine`. It shows in the output of -H and of -dD where each include starts.
  static constexpr std::string_view kMark = "kiln-mark.h";
  static constexpr std::string_view kMarkLine = "#undef kiln_prefix_mark";
  /// The macros that -dD shows before this line are not the header's.
  static constexpr std::string_view kStartLine = "#undef kiln_prefix_start";
  /// Defined where it is only preprocessed.
  static constexpr std::string_view kProofMacro = "kiln_prefix_proof";
  /// Stands for the source in diagnostics, with the include's number for a line, as several sources may share
  /// a prefix.
  static constexpr std::string_view kSource = "kiln-prefix-source";

  struct Include {
    std::string operand;  ///< With its quotes or angle brackets.
    std::string file;     ///< Where the user wrote it.
    int line = 0;
    /// The include guard of `file`, to be defined from here on as it would be. The prefix ends inside that
    /// file.
    std::string guard;
  };

  std::vector<std::string> variant_macros;
  std::vector<Include> forced;  ///< From -include. The compile that uses the prefix leaves these out.
  std::string preamble;
  std::vector<Include> includes;

  std::string text() const;
  /// The part of the text that is the same whatever the variant macros are.
  std::string body() const;
  /// Of what -E -P -dD printed for it. Headers with equal digests leave the compiler in the same state.
  Digest effect(std::string_view preprocessed) const;
};

/// What compiling a PrefixHeader with -H showed.
struct PrefixTrace {
  PrefixTrace(std::string_view printed, std::size_t includes);

  std::string diagnostics;            ///< All that was printed but the trace.
  std::string macro;                  ///< The variant macro that it depends on, if any.
  std::optional<std::size_t> last;    ///< The include that was being read when it ended, if any.
  std::vector<std::string> included;  ///< The file that each include named; empty if it was not read there.
  std::vector<std::string> files;     ///< Every header that it read.
  std::optional<std::size_t> unguarded;  ///< The first include that was read again.
  bool started = false;                  ///< It read some header.
  bool complete = false;                 ///< It passed every mark.
};

/// Whether `text` names the generated header, as __BASE_FILE__ does in a prefix.
bool names_the_prefix(std::string_view text);

/// The definitions, for after the prefix, of -D flags without their "-D".
std::string definitions_header(const std::vector<std::string>& definitions);

}  // namespace kiln
