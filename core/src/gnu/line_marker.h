#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace kiln {

/// A line of preprocessed text such as `# 12 "a.h" 1 3`, which says where the next line comes from.
struct LineMarker {
  static std::optional<LineMarker> parse(std::string_view line);

  std::size_t line = 0;
  std::string file;
  bool enters = false;  ///< It stands for an #include, and not for a #line or a return.
  bool is_system = false;
};

/// The files that the line markers of preprocessed text say were entered.
std::vector<std::string> files_entered(std::string_view preprocessed);

}  // namespace kiln
