#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace kiln {

/// What a source file may make the compiler do that a depfile does not show. The scan ignores
/// conditions and most comments, so it errs on the side of finding too much.
struct SourceScan {
  struct Include {
    std::string name;
    bool quoted = false;  ///< Also looked for beside the file.
  };

  std::vector<Include> includes;       ///< From #include and __has_include.
  bool computes_includes = false;      ///< #include MACRO
  bool computes_has_include = false;   ///< __has_include(MACRO)
  bool mentions_clock = false;         ///< __DATE__, __TIME__ or __TIMESTAMP__
  bool mentions_own_path = false;      ///< __FILE__ and the like
  bool assembler_reads_files = false;  ///< .incbin or .include
};

SourceScan scan_source(std::string_view text);

}  // namespace kiln
