# The install rules of the Python wheel, which pyproject.toml turns on. The programs go to an environment's bin/
# and the rest to its libexec/kiln/, as `pip install --target` drops a lib/. installed() knows this layout.

set(private_dir ${SKBUILD_DATA_DIR}/libexec/kiln)
set(libraries kiln ${kiln_plugin_targets})
set_property(SOURCE core/src/support/install.cpp TARGET_DIRECTORY kiln_core
  APPEND PROPERTY COMPILE_DEFINITIONS KILN_WHEEL)

if(KILN_STATIC_RUNTIME)
  # Each binary gets a hidden C++ library, since the program that loads it may have an older one. libgcc stays
  # shared: an exception cannot pass from one copy of the unwinder to another.
  foreach(target kiln_cli ${libraries})
    target_link_options(${target} PRIVATE -static-libstdc++ LINKER:--gc-sections LINKER:-z,defs)
  endforeach()
  # yaml-cpp's CMake package names the shared library, which is dropped as unneeded if the archive comes first.
  foreach(library IN LISTS libraries)
    get_target_property(linked ${library} LINK_LIBRARIES)
    set_property(TARGET ${library} PROPERTY LINK_LIBRARIES ${KILN_STATIC_yaml-cpp} ${linked})
  endforeach()
  foreach(plugin IN LISTS kiln_plugin_targets)
    target_link_options(${plugin} PRIVATE LINKER:--version-script=${PROJECT_SOURCE_DIR}/core/exports.map)
  endforeach()
else()
  set_target_properties(kiln_cli ${libraries} PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
endif()

# A wheel holds no links, so the library's file has its soname and the launcher is a copy.
get_target_property(soversion kiln SOVERSION)
set_target_properties(kiln PROPERTIES VERSION ${soversion})
install(TARGETS kiln LIBRARY DESTINATION ${private_dir}/lib NAMELINK_SKIP)
install(TARGETS kiln_cli RUNTIME DESTINATION ${SKBUILD_SCRIPTS_DIR})
install(PROGRAMS ${SKBUILD_SCRIPTS_DIR}/kiln DESTINATION ${SKBUILD_SCRIPTS_DIR} RENAME kiln-ccache)

install(TARGETS ${kiln_plugin_targets} LIBRARY DESTINATION ${private_dir}/lib/kiln)
if(TARGET kiln_watch)
  install(TARGETS kiln_watch LIBRARY DESTINATION ${private_dir}/lib/kiln)
endif()
install(DIRECTORY configs/ schemas DESTINATION ${private_dir}/share/kiln USE_SOURCE_PERMISSIONS)
