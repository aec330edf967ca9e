find_package(GTest REQUIRED)
find_program(KILN_PYTEST NAMES pytest-3 pytest REQUIRED)

# kiln_add_unit_test(NAME SOURCES file... LIBRARIES target...)
function(kiln_add_unit_test name)
  cmake_parse_arguments(ARG "" "" "SOURCES;LIBRARIES" ${ARGN})
  add_executable(${name} ${ARG_SOURCES})
  target_link_libraries(${name} PRIVATE GTest::gmock_main ${ARG_LIBRARIES})
  target_compile_definitions(${name} PRIVATE KILN_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
  # Optimising test bodies costs minutes and proves nothing.
  target_compile_options(${name} PRIVATE -O0)
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
  add_test(NAME ${name} COMMAND ${name})
endfunction()

kiln_add_unit_test(core_test SOURCES unit/compatibility_test.cpp unit/core_test.cpp LIBRARIES kiln_core)
kiln_add_unit_test(exec_test SOURCES unit/lost_blob_test.cpp unit/prefix_test.cpp unit/run_test.cpp LIBRARIES kiln_core)
set_tests_properties(exec_test PROPERTIES TIMEOUT 120)
kiln_add_unit_test(scan_test
  SOURCES unit/scan_discovery_test.cpp unit/scan_expression_test.cpp
  LIBRARIES kiln_cann_scan)
kiln_add_unit_test(generate_test SOURCES unit/generate_test.cpp LIBRARIES kiln_cann_generate)
kiln_add_unit_test(elements_test SOURCES unit/elements_test.cpp LIBRARIES kiln_tensor)
kiln_add_unit_test(opcodes_test SOURCES unit/opcodes_test.cpp LIBRARIES kiln_cann kiln_core)
kiln_add_unit_test(api_test SOURCES api/build_test.cpp api/jit_test.cpp api/module_test.cpp
  LIBRARIES kiln::kiln ${CMAKE_DL_LIBS})
add_dependencies(api_test kiln-host)

# Programs that embed kiln, for the suites below to run.
function(kiln_add_client name source)
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE kiln::kiln Threads::Threads)
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
endfunction()

kiln_add_client(build_api_example ../examples/build_api/main.cpp)
kiln_add_client(fork_stress api/fork_stress.cpp)
kiln_add_client(jit_client api/jit_client.cpp)
kiln_add_client(jit_example ../examples/jit/main.cpp)
kiln_add_plugin(pad ../examples/stage_plugin/pad.cpp)
set_target_properties(kiln-pad PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/plugins)
add_subdirectory(compat)
add_subdirectory(runtime)

# Each cli/test_*.py drives the built program as a user would.
file(GLOB suites CONFIGURE_DEPENDS cli/test_*.py)
foreach(suite ${suites})
  get_filename_component(name ${suite} NAME_WE)
  add_test(NAME ${name} COMMAND ${KILN_PYTEST} -q -rs -p no:cacheprovider ${suite})
  set_tests_properties(${name} PROPERTIES
    ENVIRONMENT "KILN_BUILD_DIR=${PROJECT_BINARY_DIR};PYTHONDONTWRITEBYTECODE=1"
    TIMEOUT 900)
endforeach()

# Python cannot load a sanitized library.
if(NOT CMAKE_CXX_FLAGS MATCHES -fsanitize=)
  add_test(NAME python_package COMMAND ${KILN_PYTEST} -q -rs -p no:cacheprovider ${CMAKE_CURRENT_SOURCE_DIR}/python)
  set_tests_properties(python_package PROPERTIES
    ENVIRONMENT "PYTHONPATH=${PROJECT_BINARY_DIR}/python;PYTHONDONTWRITEBYTECODE=1"
    TIMEOUT 900)
endif()
