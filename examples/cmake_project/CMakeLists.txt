cmake_minimum_required(VERSION 3.20)
project(scale LANGUAGES CXX)

find_package(kiln 0.1 REQUIRED)
kiln_add_kernels(kernels PROJECT kernels/kiln.yaml SOCS host)

add_executable(app main.cpp)
target_link_libraries(app PRIVATE kernels::host)
