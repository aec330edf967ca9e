kiln_add_plugin(npu-smi plugin.cpp)
