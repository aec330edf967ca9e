kiln_add_plugin(npu-smi plugin.cpp)
target_link_libraries(kiln-npu-smi PRIVATE kiln_util)
