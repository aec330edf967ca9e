find_package(nlohmann_json REQUIRED)

kiln_add_plugin(opp bundle.cpp convention.cpp files.cpp manifest.cpp plugin.cpp prebuilt.cpp
  tiling_call.cpp tiling_library.cpp)
target_link_libraries(kiln-opp PRIVATE kiln_cann nlohmann_json::nlohmann_json)
