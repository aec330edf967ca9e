find_package(nlohmann_json REQUIRED)

kiln_add_plugin(opp bundle.cpp files.cpp manifest.cpp plugin.cpp prebuilt.cpp)
target_link_libraries(kiln-opp PRIVATE kiln_cann nlohmann_json::nlohmann_json)
