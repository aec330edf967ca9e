# The CMake package, the install rules and CPack. kiln finds lib/kiln and share/kiln relative to its own
# binary, so the folders' names are fixed and only the prefix is free.

include(CMakePackageConfigHelpers)

set(package_dir lib/cmake/kiln)
set(exported kiln kiln_sdk kiln_cli)
add_executable(kiln::cli ALIAS kiln_cli)
set_target_properties(kiln_sdk PROPERTIES EXPORT_NAME sdk)
set_target_properties(kiln_cli PROPERTIES EXPORT_NAME cli)

# The plugins that ship are those below plugins/, and not those of tests or examples.
set(shipped_plugins "")
get_property(all_plugins GLOBAL PROPERTY KILN_PLUGINS)
foreach(plugin IN LISTS all_plugins)
  get_target_property(folder ${plugin} SOURCE_DIR)
  file(RELATIVE_PATH folder "${PROJECT_SOURCE_DIR}" "${folder}")
  if(folder MATCHES "^plugins(/|$)")
    list(APPEND shipped_plugins ${plugin})
  endif()
endforeach()
add_custom_target(kiln_plugins)
add_dependencies(kiln_plugins ${shipped_plugins})

if(NOT KILN_INSTALL)
  return()
endif()

# find_package works on the build tree as on an install.
set(package_build_dir ${PROJECT_BINARY_DIR}/${package_dir})
configure_package_config_file(cmake/kiln-config.cmake.in ${package_build_dir}/kiln-config.cmake
  INSTALL_DESTINATION ${package_dir})
write_basic_package_version_file(${package_build_dir}/kiln-config-version.cmake COMPATIBILITY AnyNewerVersion)
configure_file(cmake/KilnKernels.cmake ${package_build_dir} COPYONLY)
configure_file(cmake/KilnPlugin.cmake ${package_build_dir} COPYONLY)
export(TARGETS ${exported} NAMESPACE kiln:: FILE ${package_build_dir}/kiln-targets.cmake)

install(TARGETS ${exported} EXPORT kiln-targets
  RUNTIME DESTINATION bin LIBRARY DESTINATION lib ARCHIVE DESTINATION lib INCLUDES DESTINATION include)
install(FILES $<TARGET_FILE_DIR:kiln_cli>/kiln-ccache DESTINATION bin)
install(EXPORT kiln-targets NAMESPACE kiln:: DESTINATION ${package_dir})
install(FILES ${package_build_dir}/kiln-config.cmake ${package_build_dir}/kiln-config-version.cmake
              cmake/KilnKernels.cmake cmake/KilnPlugin.cmake
  DESTINATION ${package_dir})
install(TARGETS ${shipped_plugins} LIBRARY DESTINATION lib/kiln)
install(DIRECTORY core/include/ DESTINATION include)
install(DIRECTORY configs/ schemas DESTINATION share/kiln)
# Scripts rely on the pages being directly in share/doc/kiln, so the links into and out of docs/ are shortened.
install(FILES README.md LICENSE DESTINATION share/doc/kiln)
install(DIRECTORY docs/ examples DESTINATION share/doc/kiln
  PATTERN kiln-out EXCLUDE PATTERN build EXCLUDE PATTERN __pycache__ EXCLUDE)
install(CODE [[
  set(manual "$ENV{DESTDIR}${CMAKE_INSTALL_PREFIX}/share/doc/kiln")
  file(GLOB pages "${manual}/*.md")
  foreach(page IN LISTS pages)
    file(READ "${page}" text)
    string(REGEX REPLACE "]\\((docs|\\.\\.)/" "](" text "${text}")
    file(WRITE "${page}" "${text}")
  endforeach()
  file(CREATE_LINK ../../kiln "${manual}/configs" SYMBOLIC)
  file(CREATE_LINK ../../kiln/schemas "${manual}/schemas" SYMBOLIC)
]])
install(FILES LICENSE DESTINATION share/doc/kiln RENAME copyright)

function(kiln_install_pkg_config pc_name pc_library pc_description)
  configure_file(cmake/kiln.pc.in ${pc_name}.pc @ONLY)
  install(FILES ${PROJECT_BINARY_DIR}/${pc_name}.pc DESTINATION lib/pkgconfig)
endfunction()
kiln_install_pkg_config(kiln kiln "${PROJECT_DESCRIPTION}")
kiln_install_pkg_config(kiln-sdk kiln_sdk "What a plugin of kiln is built with")

# kiln writes these from its own table of commands.
if(NOT CMAKE_CROSSCOMPILING)
  add_custom_command(OUTPUT kiln.1 kiln.bash kiln.zsh kiln.fish
    COMMAND kiln_cli manual > kiln.1
    COMMAND kiln_cli completion bash > kiln.bash
    COMMAND kiln_cli completion zsh > kiln.zsh
    COMMAND kiln_cli completion fish > kiln.fish
    DEPENDS kiln_cli
    VERBATIM)
  add_custom_target(kiln_manual ALL DEPENDS kiln.1 kiln.bash kiln.zsh kiln.fish)
  install(FILES ${PROJECT_BINARY_DIR}/kiln.1 DESTINATION share/man/man1)
  install(FILES ${PROJECT_BINARY_DIR}/kiln.bash DESTINATION share/bash-completion/completions RENAME kiln)
  install(FILES ${PROJECT_BINARY_DIR}/kiln.zsh DESTINATION share/zsh/vendor-completions RENAME _kiln)
  install(FILES ${PROJECT_BINARY_DIR}/kiln.fish DESTINATION share/fish/vendor_completions.d)
endif()

if(kiln_is_top_level)
  set(CPACK_GENERATOR TGZ DEB)
  set(CPACK_PACKAGE_CONTACT "The kiln project")
  set(CPACK_PACKAGE_VENDOR "The kiln project")
  set(CPACK_PACKAGE_DESCRIPTION "kiln compiles every variant of a kernel in parallel, caches the results,\n\
and retries where a compiler's back end gives up. Toolchains are plugins\nand chips are YAML profiles.")
  set(CPACK_PACKAGE_FILE_NAME kiln-${PROJECT_VERSION}-${CMAKE_SYSTEM_PROCESSOR})
  set(CPACK_RESOURCE_FILE_LICENSE ${PROJECT_SOURCE_DIR}/LICENSE)
  set(CPACK_STRIP_FILES ON)
  set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
  set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
  set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)
  set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "g++ | c++-compiler")
  include(CPack)
endif()
