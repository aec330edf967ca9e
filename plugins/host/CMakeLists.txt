kiln_add_plugin(host host.cpp)
