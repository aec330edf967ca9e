find_package(Boost 1.70 REQUIRED)

# v1/ holds the plugin headers and the SDK as they were released. The plugin sees nothing of today's kiln.
file(GLOB v1_sdk_sources v1/sdk/*.cpp)
add_library(v1_sdk STATIC ${v1_sdk_sources})
target_include_directories(v1_sdk SYSTEM PUBLIC v1/include)
# Nobody may edit it, so the linter need not see it.
set_target_properties(v1_sdk PROPERTIES EXPORT_COMPILE_COMMANDS OFF UNITY_BUILD ON)

add_library(kiln-v1 MODULE v1_plugin.cpp)
target_link_libraries(kiln-v1 PRIVATE v1_sdk Boost::headers)
target_link_options(kiln-v1 PRIVATE LINKER:--exclude-libs,ALL)
target_compile_options(kiln-v1 PRIVATE -O0)
set_target_properties(kiln-v1 PROPERTIES PREFIX "" LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

kiln_add_unit_test(v1_plugin_test SOURCES v1_plugin_test.cpp LIBRARIES kiln_core Boost::headers)
target_compile_definitions(v1_plugin_test PRIVATE KILN_V1_PLUGIN_FOLDER="${CMAKE_CURRENT_BINARY_DIR}")
add_dependencies(v1_plugin_test kiln-v1)
