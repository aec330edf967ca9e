#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "kiln/job.h"
#include "sdk/gnu_table.h"
#include "support/roots.h"

// The grammar of GCC-style command lines, which Clang and its descendants share.

namespace kiln {

/// Whether the word after `flag` belongs to it, as after -mllvm or -o.
bool takes_value(std::string_view flag);

/// Gives the paths in flags such as -I and -include their types. `words` are literals.
Args type_paths(Args words, const std::function<Path(std::string_view)>& locate);

/// A flag together with its value: one or two words of a command line.
struct Flag {
  std::size_t first;
  std::size_t size;
  std::string text;  ///< The words joined by a space; by nothing after -D, -U and -I.
  gnu::Traits traits;
};

std::vector<Flag> flags_of(const Args& args, const Roots& roots);
Args words_of(const Args& args, const Flag& flag);

/// Throws a configuration Error for what YAML leaves of an unquoted [-Wl,--as-needed].
void check_not_cut_at_comma(const Arg& word);

/// Whether `flag` matches `pattern`, whole or by its value alone. Dashes that lead a value do not count.
bool flag_matches(std::string_view pattern, std::string_view flag);

/// A change to a command line. Its parts apply in the order declared.
struct Edit {
  std::vector<std::string> required;
  std::vector<std::string> drop;
  std::vector<std::pair<std::string, Args>> replace;
  Args set;
  Args add;

  void apply(Args& args, const Roots& roots) const;
};

}  // namespace kiln
