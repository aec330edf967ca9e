# It shares the kernel keys for operands, and the baking of constants, with the Ascend toolchains.
kiln_add_plugin(host binaries.cpp host.cpp key_archive.cpp object_file.cpp packages.cpp runtime.cpp)
target_link_libraries(kiln-host PRIVATE kiln_cann ${CMAKE_DL_LIBS})
