# The recipe of an Ascend C kernel, which the front end opc runs too.
add_library(kiln_kernel_recipe STATIC device_wrapper.cpp dump.cpp kernel_recipe.cpp)
target_link_libraries(kiln_kernel_recipe PUBLIC kiln_cann)
kiln_compile_by_folder(kiln_kernel_recipe)

kiln_add_plugin(bisheng deterministic_modes.cpp module_recipe.cpp plugin.cpp specialized_recipe.cpp)
target_link_libraries(kiln-bisheng PRIVATE kiln_kernel_recipe)
