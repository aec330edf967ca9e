kiln_add_plugin(acl launch.cpp library.cpp operators.cpp runtime.cpp)
target_link_libraries(kiln-acl PRIVATE kiln_util)
