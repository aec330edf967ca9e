# The library that kiln preloads into each tool, to record which files it touches. It links only libc and uses
# nothing newer than glibc 2.17, whatever it is built on. Without it, kiln falls back on weaker checks.
if(NOT CMAKE_SYSTEM_PROCESSOR MATCHES "^(x86_64|aarch64)$")
  return()
endif()
enable_language(C)
add_library(kiln_watch MODULE file_calls.c loaded.c process_calls.c report.c)
target_compile_definitions(kiln_watch PRIVATE _GNU_SOURCE)
target_compile_options(kiln_watch PRIVATE -O2 -U_FORTIFY_SOURCE -fno-sanitize=all -Wno-pedantic)
target_link_options(kiln_watch PRIVATE -fno-sanitize=all LINKER:-Bsymbolic LINKER:-z,now LINKER:-z,defs)
set_target_properties(kiln_watch PROPERTIES
  OUTPUT_NAME kiln-watch C_STANDARD 11 C_VISIBILITY_PRESET hidden
  LIBRARY_OUTPUT_DIRECTORY ${KILN_PLUGIN_OUTPUT_DIRECTORY})
add_dependencies(kiln kiln_watch)
add_dependencies(kiln_cli kiln_watch)
if(KILN_INSTALL)
  install(TARGETS kiln_watch LIBRARY DESTINATION lib/kiln)
endif()
