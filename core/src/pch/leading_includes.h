#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace kiln {

/// The includes that a file starts with. Anything else, even a #define, ends them.
struct LeadingIncludes {
  struct Include {
    std::string name;
    bool quoted = false;
    int line = 0;
  };

  std::string guard;  ///< The macro of an include guard that stands before them.
  std::vector<Include> includes;
};

LeadingIncludes leading_includes(std::string_view text);

}  // namespace kiln
