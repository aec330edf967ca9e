add_subdirectory(scan)
add_subdirectory(generate)

find_package(nlohmann_json REQUIRED)
find_path(KILN_LIBELF_INCLUDE_DIR gelf.h REQUIRED)
find_library(KILN_LIBELF NAMES elf REQUIRED)

# What the Ascend toolchains share.
add_library(kiln_cann STATIC
  binary.cpp
  build_log.cpp
  checkup.cpp
  chip.cpp
  commands.cpp
  device_tools.cpp
  elf_file.cpp
  header_map.cpp
  kernel_source.cpp
  opcodes.cpp
  package.cpp
  release.cpp
  settings.cpp
  sidecar.cpp
  toolkit.cpp
  variants.cpp)
target_include_directories(kiln_cann SYSTEM PRIVATE ${KILN_LIBELF_INCLUDE_DIR})
target_link_libraries(kiln_cann
  PUBLIC kiln_cann_generate
  PRIVATE nlohmann_json::nlohmann_json ${KILN_LIBELF})
