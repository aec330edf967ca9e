#pragma once

#include <string>
#include <utility>
#include <vector>

#include "kiln/toolchain.h"

namespace kiln::cann {

/// The key `header_map`, which says what file an #include means where no include folder can, as for
/// "../other/x.h". It becomes a generated folder of headers that each include the real one.
class HeaderMap {
 public:
  /// Checks all that needs no files.
  static void check(const Value& map);

  /// Throws a configuration Error if a file is missing. The source's folder must be searched first.
  HeaderMap(const Unit& unit, const Value& map);

  /// The include folder; none for an empty map.
  Args flags() const;
  void write(Steps& steps) const;
  /// Makes `job` wait for the generated headers.
  Job with_inputs(Job job) const;

 private:
  std::string folder_ = "header_map";
  std::vector<std::pair<Path, std::string>> files_;  ///< With their texts.
};

}  // namespace kiln::cann
