kiln_add_plugin(ccec plugin.cpp)
target_link_libraries(kiln-ccec PRIVATE kiln_cann)
