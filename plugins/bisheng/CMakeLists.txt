kiln_add_plugin(bisheng
  deterministic_modes.cpp device_wrapper.cpp dump.cpp kernel_recipe.cpp module_recipe.cpp
  plugin.cpp specialized_recipe.cpp)
target_link_libraries(kiln-bisheng PRIVATE kiln_cann)
