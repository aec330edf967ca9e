# What plugins link. They reach the rest of kiln only through the interfaces that they are handed.
add_library(kiln_sdk STATIC
  sdk/environment.cpp
  sdk/error.cpp
  sdk/suggest.cpp
  sdk/value.cpp)
add_library(kiln::sdk ALIAS kiln_sdk)
target_include_directories(kiln_sdk PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>)
target_compile_features(kiln_sdk PUBLIC cxx_std_17)
