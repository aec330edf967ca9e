find_package(yaml-cpp REQUIRED)

# Reads the text of an operator's host side and build files.
add_library(kiln_cann_host STATIC cmake_options.cpp combinations.cpp op_def.cpp)
target_link_libraries(kiln_cann_host PUBLIC kiln_cann_scan)

kiln_add_plugin(cann-init kernel_draft.cpp plugin.cpp project_text.cpp source_tree.cpp tiling_files.cpp)
target_link_libraries(kiln-cann-init PRIVATE kiln_cann_host yaml-cpp)
