#pragma once

#include <optional>
#include <string>
#include <vector>

#include "kiln/environment.h"
#include "kiln/job.h"
#include "sdk/gnu_table.h"

// What the cache must know about the flags of GCC-style compilers.

namespace kiln {

/// The first option with any of `traits`, as it is written.
std::optional<std::string> find_option(const Args& args, gnu::Traits traits);

/// A flag whose effect no cache entry can capture. For a tool that is not watched, reading a file is one.
std::optional<std::string> find_untracked_flag(const Args& args, bool is_watched = false);

/// Whether the output may hold paths in a form that a search of its bytes would miss.
bool may_hide_paths(const Args& args);

bool only_debug_information_hides_paths(const Args& args);

/// The folders that variables such as CPATH add to a compiler's search, if they are absolute.
std::vector<std::string> search_folders_in(const Environment& environment);

/// A flag such as -ffile-prefix-map=FROM=TO. It points into the word.
struct PrefixMap {
  std::string_view from;
  std::string_view to;
  bool applies_to_debug;
};

/// Nothing for another word, or for one with a further '=', on which GCC and Clang differ.
std::optional<PrefixMap> parse_prefix_map(std::string_view word);
/// How much of such a word ends with FROM, which does not show in the result. 0 for any other word.
std::size_t size_of_mapped_prefix(std::string_view word);

/// `args` without the outputs, and without the flags that ask for them or for a depfile.
Args without_outputs(const Args& args);

/// `args` without -D and -U.
Args without_macros(const Args& args);

}  // namespace kiln
