find_package(benchmark REQUIRED)
find_package(OpenSSL REQUIRED)

add_executable(jit_bench jit_bench.cpp)
target_link_libraries(jit_bench PRIVATE kiln::kiln benchmark::benchmark OpenSSL::Crypto)
target_compile_definitions(jit_bench PRIVATE KILN_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
set_target_properties(jit_bench PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bench)
add_dependencies(jit_bench kiln-host)
