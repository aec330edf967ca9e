find_package(nlohmann_json REQUIRED)
find_package(yaml-cpp REQUIRED)

# Reads the text of an operator's host side and build files.
add_library(kiln_cann_host STATIC
  binary_list.cpp
  cmake_file.cpp
  cmake_syntax.cpp
  combinations.cpp
  datum.cpp
  evaluator.cpp
  json_file.cpp
  macros.cpp
  op_def.cpp
  statements.cpp)
target_link_libraries(kiln_cann_host PUBLIC kiln_cann_scan kiln_util PRIVATE nlohmann_json::nlohmann_json)

kiln_add_plugin(cann-init
  build_settings.cpp
  cmake_options.cpp
  cmake_tree.cpp
  includes.cpp
  kernel_draft.cpp
  kernel_sources.cpp
  library_options.cpp
  operand_draft.cpp
  plugin.cpp
  project_text.cpp
  repository_settings.cpp
  setting_calls.cpp
  source_tree.cpp
  summary.cpp
  tiling_files.cpp
  unread_settings.cpp)
target_link_libraries(kiln-cann-init PRIVATE kiln_cann_host kiln_tensor yaml-cpp)
