kiln_add_plugin(host binaries.cpp host.cpp key_archive.cpp object_file.cpp packages.cpp runtime.cpp)
target_link_libraries(kiln-host PRIVATE kiln_tensor)
