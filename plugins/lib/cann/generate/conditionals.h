#pragma once

#include <functional>
#include <map>
#include <set>
#include <string>

#include "cann/generate/host_tiling.h"

namespace kiln::cann {

/// A file after `#if` and its relatives have been obeyed. A macro that the file does not define counts as
/// undefined, which is a guess: a header or the host's build may define it.
struct ActiveText {
  std::string file_name;
  /// Skipped parts are blanked, so that lines keep their numbers.
  std::string text;
  /// The lines of the conditions that were guessed.
  std::set<int> guesses;
  /// The macros, constants and tiling structs that a guess skipped, and the constants made from them, with
  /// that condition's place.
  std::map<std::string, Location, std::less<>> skipped_names;
};

ActiveText obey_conditionals(const HostTilingFile& file);

}  // namespace kiln::cann
