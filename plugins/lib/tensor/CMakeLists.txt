# What every toolchain that builds operators shares.
add_library(kiln_tensor STATIC constants.cpp elements.cpp operands.cpp operator_settings.cpp)
target_link_libraries(kiln_tensor PUBLIC kiln_util)
