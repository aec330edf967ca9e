# Reads C++ and Ascend C declarations from text. It touches no file and starts no process.
add_library(kiln_cann_scan STATIC
  constants.cpp
  discovery.cpp
  discovery_text.cpp
  entry.cpp
  expression.cpp
  integer.cpp
  lexer.cpp
  marks.cpp
  symbols.cpp
  template_keys.cpp
  template_syntax.cpp)
target_link_libraries(kiln_cann_scan PUBLIC kiln_util)
