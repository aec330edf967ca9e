#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "kiln/export.h"

namespace kiln {

/// A copy of the environment variables. kiln reads no others, and gives these to every tool.
struct KILN_API Environment {
  std::map<std::string, std::string, std::less<>> variables;

  static Environment current();

  /// The variable's value; empty when it is unset.
  const std::string& operator[](std::string_view name) const;

  /// The absolute path of an executable: `name` itself if it holds a '/', else the first on PATH.
  std::optional<std::string> find_program(std::string_view name) const;
};

}  // namespace kiln
