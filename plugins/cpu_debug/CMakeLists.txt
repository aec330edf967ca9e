kiln_add_plugin(cpu-debug plugin.cpp)
target_link_libraries(kiln-cpu-debug PRIVATE kiln_cann)
