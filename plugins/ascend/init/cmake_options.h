#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace kiln::cann {

/// One call of add_ops_compile_options.
struct CompileOptions {
  std::string op_name;             ///< Or "ALL".
  std::vector<std::string> chips;  ///< Empty for all.
  std::vector<std::string> options;
  int line = 0;
  bool is_conditional = false;  ///< It is inside a block that only CMake can decide on.
};

/// The calls in a CMakeLists.txt. Variables are left as they are written.
std::vector<CompileOptions> read_compile_options(std::string_view text);

}  // namespace kiln::cann
