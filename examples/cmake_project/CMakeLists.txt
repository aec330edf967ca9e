cmake_minimum_required(VERSION 3.20)
project(scale LANGUAGES CXX)

find_package(kiln 0.1 REQUIRED)
kiln_add_kernels(kernels PROJECT kernels/kiln.yaml SOCS host)

add_library(scale SHARED IMPORTED)
set_target_properties(scale PROPERTIES IMPORTED_LOCATION ${CMAKE_CURRENT_BINARY_DIR}/kernels-out/host/Scale.so)
add_dependencies(scale kernels)

add_executable(app main.cpp)
target_link_libraries(app PRIVATE scale)
