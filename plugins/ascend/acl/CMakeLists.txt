kiln_add_plugin(acl library.cpp runtime.cpp)
target_link_libraries(kiln-acl PRIVATE kiln_util)
