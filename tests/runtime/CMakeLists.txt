# Stand-ins for the vendor's runtime library, with and without what came after CANN 8.1, for a
# bundle, and for libregister.so with an operator's tiling library.
foreach(name acl_new acl_old)
  add_library(standin_${name} MODULE ../standin/acl.cpp)
  target_link_libraries(standin_${name} PRIVATE ${CMAKE_DL_LIBS})
endforeach()
target_compile_definitions(standin_acl_new PRIVATE STANDIN_NEWER_CALLS)
add_library(standin_bundle MODULE ../standin/bundle.cpp)
find_package(nlohmann_json REQUIRED)
foreach(name register optiling)
  add_library(standin_${name} MODULE ../standin/${name}.cpp)
  target_link_libraries(standin_${name} PRIVATE nlohmann_json::nlohmann_json ${CMAKE_DL_LIBS})
endforeach()
foreach(name acl_new acl_old bundle optiling register)
  target_compile_options(standin_${name} PRIVATE -O0)
  set_target_properties(standin_${name} PROPERTIES
    CXX_VISIBILITY_PRESET default LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
endforeach()

find_package(Threads REQUIRED)
kiln_add_unit_test(runtime_test
  SOURCES ascend_test.cpp c_runtime_test.cpp launch_test.cpp load_test.cpp operator_test.cpp package_test.cpp
          releases_test.cpp specialize_test.cpp tiling_test.cpp
  LIBRARIES kiln::kiln nlohmann_json::nlohmann_json Threads::Threads ${CMAKE_DL_LIBS})
target_compile_definitions(runtime_test PRIVATE KILN_STANDIN_DIR="${PROJECT_BINARY_DIR}/tests"
  KILN_MACHINE="${CMAKE_SYSTEM_PROCESSOR}")
add_dependencies(runtime_test
  kiln-acl kiln-bisheng kiln-host kiln-opp standin_acl_new standin_acl_old standin_bundle standin_optiling
  standin_register)

# add_example(NAME EXPECTED_OUTPUT ARGUMENT...) runs examples/NAME/main.cpp on its own folder.
function(add_example name expected)
  set(folder ${PROJECT_SOURCE_DIR}/examples/${name})
  kiln_add_client(${name}_example ${folder}/main.cpp)
  add_test(NAME ${name}_example COMMAND ${name}_example ${folder} ${ARGN})
  set_tests_properties(${name}_example PROPERTIES
    PASS_REGULAR_EXPRESSION "^${expected}\n$" ENVIRONMENT KILN_CACHE_DIR=${CMAKE_CURRENT_BINARY_DIR}/cache)
endfunction()
add_example(specialize "cubes: 1 8 27 64" cubes.so)
add_example(operator "kept 3: 4 7 9\nkey 1: 2 sums, from 6 to 15\nkey 2: 3 sums, from 1000 to 1000")
add_example(load_binary "total: 10" out)
