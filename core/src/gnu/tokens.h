#pragma once

#include <functional>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>

#include "gnu/line_marker.h"
#include "gnu/source_layout.h"
#include "kiln/job.h"
#include "support/roots.h"

namespace kiln {

/// Called for the main file and each header as it is entered. Null for one that counts byte by byte.
using LayoutOf = std::function<const SourceLayout*(const LineMarker& entered)>;

/// For each file, the lines of its tokens and the ways by which it was included. A warning shows those.
struct TokenPlaces {
  std::map<std::string, std::string> files;

  /// Of the files that `messages` name; nothing if they name none.
  Digest named_in(std::string_view messages) const;
  Digest all() const;
};

/// What a compiler will see of a source.
struct Tokens {
  /// Equal for two compiles only if they give the same object, and the same warnings apart from where those
  /// point.
  std::string description;
  bool has_positions;  ///< Lines and columns reach the object, as in debug information.
  TokenPlaces places;
  /// The preprocessor prints a pragma as it is written, but the compiler may expand these if they are macros.
  std::set<std::string> words_in_pragmas;
};

/// Nothing if even a comment could change the result of `args`, or if the compiler may see other tokens.
std::optional<Tokens> describe_tokens(std::string_view preprocessed, const Args& args, const Roots& roots,
                                      const LayoutOf& layout_of);

/// A wrapper may have asked for it, and had it compressed.
bool has_debug_information_or_bitcode(std::string_view object);
/// Whether an object holds more about its source than the command says, as when a wrapper adds -g.
bool shows_unasked_positions(std::string_view object, const Args& args, bool has_positions);

/// Whether code may work on __PRETTY_FUNCTION__. The C library's assert only passes it on whole, so that a
/// search of the object finds it.
bool uses_pretty_function(std::string_view preprocessed);

}  // namespace kiln
