cmake_minimum_required(VERSION 3.18)
project(kiln_nvcc LANGUAGES CXX)

find_package(kiln 0.1 REQUIRED)
kiln_add_plugin(nvcc nvcc.cpp)

# Under kiln's own prefix these are found unasked; elsewhere, through KILN_PLUGIN_PATH and KILN_PROFILE_PATH.
install(TARGETS kiln-nvcc LIBRARY DESTINATION lib/kiln)
install(DIRECTORY profiles/ DESTINATION share/kiln)
