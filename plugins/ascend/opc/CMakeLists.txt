find_package(nlohmann_json REQUIRED)

# The plugin carries its Python programs as text, so they cannot go missing or fall out of step.
foreach(program run_script ask_registry)
  file(READ ${program}.py ${program})
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${program}.py)
endforeach()
configure_file(python_programs.h.in python_programs.h @ONLY)

kiln_add_plugin(opc command_line.cpp compilation.cpp context.cpp differences.cpp operator_script.cpp
  parameter_file.cpp plugin.cpp python_job.cpp support_info.cpp tiling_registry.cpp)
target_include_directories(kiln-opc PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(kiln-opc PRIVATE kiln_kernel_recipe nlohmann_json::nlohmann_json)
