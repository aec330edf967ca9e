#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "kiln/error.h"

namespace kiln {

struct Variables {
  std::function<std::optional<std::string>(std::string_view name)> find;
  /// Called only to suggest a name in an error.
  std::function<std::vector<std::string_view>()> names;
};

/// Replaces each ${name} in `text`, and "$$" by "$". Any other '$' stays. An unset name is an error at
/// `where`.
std::string substitute(std::string_view text, const Variables& variables, const Location& where);

}  // namespace kiln
