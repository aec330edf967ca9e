#pragma once

#include <nlohmann/json.hpp>
#include <string>

#include "kiln/toolchain.h"

namespace kiln::opc {

using nlohmann::json;

/// Leaves the whole call to the vendor's tool.
[[noreturn]] void leave_to_vendor(const std::string& reason);

/// A run of one of the plugin's Python programs, which reads a request and writes an answer, both as JSON.
struct PythonJob {
  std::string name;
  const char* program;
  json request;
  Args arguments;
  std::vector<std::string> variables;  ///< Those that change its answer.

  /// Returns the file of the answer.
  Path add_to(Steps& steps, const Environment& environment) const;
};

}  // namespace kiln::opc
