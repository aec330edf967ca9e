# Writes the entry wrapper and the tiling header as text. It touches no file and starts no process.
add_library(kiln_cann_generate STATIC
  conditionals.cpp
  host_source.cpp
  host_tiling.cpp
  launch.cpp
  metadata.cpp
  parameters.cpp
  text.cpp
  tiling_header.cpp
  wrapper.cpp)
target_link_libraries(kiln_cann_generate PUBLIC kiln_cann_scan kiln_tensor)
