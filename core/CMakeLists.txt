# What plugins link. They reach the rest of kiln only through the interfaces that they are handed.
add_library(kiln_sdk STATIC
  sdk/environment.cpp
  sdk/error.cpp
  sdk/suggest.cpp
  sdk/value.cpp)
add_library(kiln::sdk ALIAS kiln_sdk)
target_include_directories(kiln_sdk PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>)
target_compile_features(kiln_sdk PUBLIC cxx_std_17)

find_package(Boost 1.70 REQUIRED)
find_package(CLI11 REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(spdlog REQUIRED)
find_package(Threads REQUIRED)
find_package(yaml-cpp REQUIRED)

# The whole engine. The program links it statically, because it starts once for every launcher call.
add_library(kiln_core STATIC
  src/c/bridge.cpp
  src/c/build.cpp
  src/c/jit.cpp
  src/c/runtime.cpp
  src/cache/file_table.cpp
  src/cache/footprint.cpp
  src/cache/footprint_builder.cpp
  src/cache/journal.cpp
  src/cache/key_lock.cpp
  src/cache/ledger.cpp
  src/cache/remote_link.cpp
  src/cache/remote_server.cpp
  src/cache/remote_store.cpp
  src/cache/remote_url.cpp
  src/cache/source_scan.cpp
  src/cache/store.cpp
  src/cache/upkeep.cpp
  src/exec/chain.cpp
  src/exec/compiler_line.cpp
  src/exec/conditions.cpp
  src/exec/executor.cpp
  src/exec/failure_advice.cpp
  src/exec/job_run.cpp
  src/exec/jobserver.cpp
  src/exec/machine_slots.cpp
  src/exec/prefix/header_hazards.cpp
  src/exec/prefix/leading_includes.cpp
  src/exec/prefix/prefix_groups.cpp
  src/exec/prefix/prefix_header.cpp
  src/exec/prefix/prefix_plan.cpp
  src/exec/prefix/prefix_sharing.cpp
  src/exec/prefix/shared_prefix.cpp
  src/exec/resources.cpp
  src/exec/retry.cpp
  src/exec/runner.cpp
  src/exec/shared_results.cpp
  src/exec/slots.cpp
  src/exec/slurm_allocation.cpp
  src/exec/slurm_runner.cpp
  src/exec/step.cpp
  src/exec/step_key.cpp
  src/exec/step_runner.cpp
  src/exec/tool_probe.cpp
  src/launcher/compile_line.cpp
  src/launcher/dialect.cpp
  src/launcher/known_flags.cpp
  src/launcher/launcher.cpp
  src/launcher/placement.cpp
  src/launcher/untouched.cpp
  src/pipeline/build.cpp
  src/pipeline/handover.cpp
  src/pipeline/input_list.cpp
  src/pipeline/plan.cpp
  src/pipeline/progress.cpp
  src/pipeline/project_check.cpp
  src/pipeline/publish.cpp
  src/pipeline/recipe_steps.cpp
  src/pipeline/selection.cpp
  src/pipeline/split_recipe.cpp
  src/pipeline/targets.cpp
  src/plugin/inventory.cpp
  src/plugin/plugins.cpp
  src/profile/edit_template.cpp
  src/profile/parsed_documents.cpp
  src/profile/soc_catalog.cpp
  src/profile/soc_names.cpp
  src/profile/toolchain_profile.cpp
  src/project/kernel_keys.cpp
  src/project/project.cpp
  src/runtime/bundle.cpp
  src/runtime/checkup.cpp
  src/runtime/engine.cpp
  src/runtime/jit.cpp
  src/runtime/jit_background.cpp
  src/runtime/jit_build.cpp
  src/runtime/jit_library.cpp
  src/runtime/jit_records.cpp
  src/runtime/jit_request.cpp
  src/runtime/jit_supplier.cpp
  src/runtime/jit_table.cpp
  src/runtime/json_output.cpp
  src/runtime/load/binary_registry.cpp
  src/runtime/operator/binding.cpp
  src/runtime/operator/dot.cpp
  src/runtime/operator/operator_compiler.cpp
  src/runtime/operator/options.cpp
  src/runtime/scratch.cpp
  src/runtime/session.cpp
  src/runtime/settings.cpp
  src/runtime/specialize/specializer.cpp
  src/runtime/specialize/validation.cpp
  src/runtime/trial.cpp
  src/support/depfile.cpp
  src/support/digest.cpp
  src/support/file.cpp
  src/support/flags.cpp
  src/support/install.cpp
  src/support/process.cpp
  src/support/roots.cpp
  src/support/shared_library.cpp
  src/support/text.cpp
  src/support/variables.cpp
  src/support/yaml.cpp)
target_include_directories(kiln_core PUBLIC src)
target_compile_definitions(kiln_core PUBLIC KILN_VERSION="${PROJECT_VERSION}")
target_link_libraries(kiln_core PUBLIC kiln::sdk Threads::Threads PRIVATE Boost::headers nlohmann_json::nlohmann_json yaml-cpp ${CMAKE_DL_LIBS})

# What programs embed. It exports the public API and nothing else.
add_library(kiln SHARED $<TARGET_OBJECTS:kiln_core> $<TARGET_OBJECTS:kiln_sdk>)
add_library(kiln::kiln ALIAS kiln)
target_include_directories(kiln PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>)
target_compile_features(kiln PUBLIC cxx_std_17)
target_link_libraries(kiln PRIVATE kiln_core)
target_link_options(kiln PRIVATE LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map LINKER:--as-needed)
set_target_properties(kiln PROPERTIES
  VERSION ${PROJECT_VERSION} SOVERSION 0 LINK_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)

add_executable(kiln_cli
  cli/build.cpp
  cli/build_files.cpp
  cli/cache.cpp
  cli/cc.cpp
  cli/completion.cpp
  cli/console.cpp
  cli/doctor.cpp
  cli/explain.cpp
  cli/init.cpp
  cli/json_reports.cpp
  cli/main.cpp
  cli/manual.cpp
  cli/parser.cpp
  cli/plan.cpp
  cli/plugins.cpp
  cli/request_options.cpp
  cli/socs.cpp
  cli/watch_list.cpp)
set_target_properties(kiln_cli PROPERTIES OUTPUT_NAME kiln)
# Some builds accept only a launcher whose name ends in "ccache".
add_custom_command(TARGET kiln_cli POST_BUILD
  COMMAND ${CMAKE_COMMAND} -E create_symlink kiln $<TARGET_FILE_DIR:kiln_cli>/kiln-ccache)
target_include_directories(kiln_cli PRIVATE .)
target_link_libraries(kiln_cli PRIVATE kiln_core CLI11::CLI11 nlohmann_json::nlohmann_json)
find_library(KILN_STATIC_YAML libyaml-cpp.a)
if(KILN_STATIC_YAML)
  # A launcher hit reads no YAML, and should not pay for loading the library.
  target_link_libraries(kiln_cli PRIVATE ${KILN_STATIC_YAML})
  target_link_options(kiln_cli PRIVATE LINKER:--as-needed)
endif()
# spdlog and fmt are compiled in: as shared libraries they would add a millisecond to every start.
set_source_files_properties(cli/console.cpp PROPERTIES COMPILE_DEFINITIONS "SPDLOG_FMT_EXTERNAL;FMT_HEADER_ONLY")
set_source_files_properties(cli/parser.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
