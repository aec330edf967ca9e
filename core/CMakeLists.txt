# What plugins link. They reach the rest of kiln only through the interfaces that they are handed.
add_library(kiln_sdk STATIC
  sdk/environment.cpp
  sdk/error.cpp
  sdk/gnu_options.cpp
  sdk/gnu_table.cpp
  sdk/suggest.cpp
  sdk/value.cpp)
add_library(kiln::sdk ALIAS kiln_sdk)
target_include_directories(kiln_sdk PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>)
target_include_directories(kiln_sdk PRIVATE .)
target_compile_features(kiln_sdk PUBLIC cxx_std_17)

find_package(Boost 1.72 REQUIRED COMPONENTS filesystem)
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
  src/c/module.cpp
  src/c/operators.cpp
  src/c/runtime.cpp
  src/cache/build_log.cpp
  src/cache/cleanup.cpp
  src/cache/file_table.cpp
  src/cache/footprint.cpp
  src/cache/key_lock.cpp
  src/cache/remote/link.cpp
  src/cache/remote/server.cpp
  src/cache/remote/store.cpp
  src/cache/remote/url.cpp
  src/cache/statistics.cpp
  src/cache/store.cpp
  src/doctor/checkup.cpp
  src/doctor/json.cpp
  src/doctor/trial.cpp
  src/engine/call_log.cpp
  src/engine/engine.cpp
  src/engine/json.cpp
  src/engine/scratch.cpp
  src/engine/session.cpp
  src/engine/settings.cpp
  src/exec/artifacts.cpp
  src/exec/chain.cpp
  src/exec/earlier_builds.cpp
  src/exec/entry_validator.cpp
  src/exec/executor.cpp
  src/exec/failure_advice.cpp
  src/exec/footprint_builder.cpp
  src/exec/job_run.cpp
  src/exec/path_placer.cpp
  src/exec/result_lookup.cpp
  src/exec/screen.cpp
  src/exec/shared_results.cpp
  src/exec/step.cpp
  src/exec/step_key.cpp
  src/exec/step_runner.cpp
  src/exec/token_key.cpp
  src/exec/twin_survey.cpp
  src/exec/twins.cpp
  src/exec/written_files.cpp
  src/front_end/host.cpp
  src/front_end/other_tool.cpp
  src/front_end/stand_in.cpp
  src/gnu/compiler_line.cpp
  src/gnu/depfile.cpp
  src/gnu/flags.cpp
  src/gnu/line_marker.cpp
  src/gnu/source_layout.cpp
  src/gnu/tokens.cpp
  src/gnu/twin_name.cpp
  src/jit/background.cpp
  src/jit/build.cpp
  src/jit/bundle.cpp
  src/jit/failed_work.cpp
  src/jit/jit.cpp
  src/jit/library.cpp
  src/jit/module.cpp
  src/jit/records.cpp
  src/jit/request.cpp
  src/jit/supplier.cpp
  src/jit/table.cpp
  src/launcher/compile_line.cpp
  src/launcher/compiler_link.cpp
  src/launcher/dialect.cpp
  src/launcher/launcher.cpp
  src/launcher/placement.cpp
  src/launcher/prefix_map.cpp
  src/launcher/response_files.cpp
  src/launcher/verbatim_line.cpp
  src/ops/load/binary_registry.cpp
  src/ops/operator/binding.cpp
  src/ops/operator/call.cpp
  src/ops/operator/dot.cpp
  src/ops/operator/launch.cpp
  src/ops/operator/operator_compiler.cpp
  src/ops/operator/options.cpp
  src/ops/operator/packages.cpp
  src/ops/operator/tensors.cpp
  src/ops/operator/tiling.cpp
  src/ops/specialize/specializer.cpp
  src/ops/specialize/validation.cpp
  src/pch/compiler_checks.cpp
  src/pch/leading_includes.cpp
  src/pch/prefix_effects.cpp
  src/pch/prefix_groups.cpp
  src/pch/prefix_header.cpp
  src/pch/prefix_plan.cpp
  src/pch/prefix_sharing.cpp
  src/pch/preparation.cpp
  src/pch/shared_prefix.cpp
  src/pipeline/build.cpp
  src/pipeline/export/editor_line.cpp
  src/pipeline/export/export.cpp
  src/pipeline/export/split_recipe.cpp
  src/pipeline/input_list.cpp
  src/pipeline/output_claims.cpp
  src/pipeline/plan.cpp
  src/pipeline/progress.cpp
  src/pipeline/project_check.cpp
  src/pipeline/publish.cpp
  src/pipeline/recipe_run.cpp
  src/pipeline/recipe_steps.cpp
  src/pipeline/selection.cpp
  src/pipeline/targets.cpp
  src/pipeline/yaml/after_link.cpp
  src/pipeline/yaml/after_link_recipe.cpp
  src/pipeline/yaml/step_commands.cpp
  src/pipeline/yaml/yaml_recipe.cpp
  src/pipeline/yaml/yaml_steps.cpp
  src/pipeline/yaml/yaml_toolchain.cpp
  src/plugin/inventory.cpp
  src/plugin/plugins.cpp
  src/profile/edit_template.cpp
  src/profile/parsed_documents.cpp
  src/profile/profile_check.cpp
  src/profile/soc_catalog.cpp
  src/profile/soc_names.cpp
  src/profile/step_template.cpp
  src/profile/toolchain_profile.cpp
  src/project/command_line_macros.cpp
  src/project/kernel_keys.cpp
  src/project/project.cpp
  src/project/typing_mistakes.cpp
  src/project/user_options.cpp
  src/run/job_limiter.cpp
  src/run/jobserver.cpp
  src/run/machine_slots.cpp
  src/run/resources.cpp
  src/run/retry.cpp
  src/run/runner.cpp
  src/run/shared_limiter.cpp
  src/run/slot_policy.cpp
  src/run/slots.cpp
  src/run/slurm/allocation.cpp
  src/run/slurm/runner.cpp
  src/support/digest.cpp
  src/support/elf.cpp
  src/support/failure.cpp
  src/support/file.cpp
  src/support/filesystem.cpp
  src/support/fork.cpp
  src/support/install.cpp
  src/support/process.cpp
  src/support/roots.cpp
  src/support/shared_library.cpp
  src/support/spawn.cpp
  src/support/text.cpp
  src/support/variables.cpp
  src/support/yaml.cpp
  src/watch/record.cpp
  src/watch/watch.cpp
  src/wrap/relay.cpp
  src/wrap/summary.cpp
  src/wrap/takeover.cpp)
target_include_directories(kiln_core PUBLIC src .)
target_compile_definitions(kiln_core PUBLIC KILN_VERSION="${PROJECT_VERSION}")
target_link_libraries(kiln_core PUBLIC kiln::sdk Threads::Threads PRIVATE Boost::filesystem nlohmann_json::nlohmann_json yaml-cpp ${CMAKE_DL_LIBS})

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
  cli/command.cpp
  cli/completion.cpp
  cli/completion_scripts.cpp
  cli/console.cpp
  cli/doctor.cpp
  cli/explain.cpp
  cli/failures.cpp
  cli/init.cpp
  cli/main.cpp
  cli/manual.cpp
  cli/misspellings.cpp
  cli/new.cpp
  cli/opc.cpp
  cli/parser.cpp
  cli/plan.cpp
  cli/plugins.cpp
  cli/project_argument.cpp
  cli/request_options.cpp
  cli/result_files.cpp
  cli/socs.cpp
  cli/watch_list.cpp
  cli/wrap.cpp)
set_target_properties(kiln_cli PROPERTIES OUTPUT_NAME kiln)
# Some builds accept only a launcher whose name ends in "ccache".
add_custom_command(TARGET kiln_cli POST_BUILD
  COMMAND ${CMAKE_COMMAND} -E create_symlink kiln $<TARGET_FILE_DIR:kiln_cli>/kiln-ccache)
target_link_libraries(kiln_cli PRIVATE kiln_core CLI11::CLI11)
# Each shared library that the program loads is paid for on every launcher hit.
foreach(library boost_filesystem yaml-cpp)
  find_library(KILN_STATIC_${library} lib${library}.a)
  if(KILN_STATIC_${library})
    target_link_libraries(kiln_cli PRIVATE ${KILN_STATIC_${library}})
  endif()
endforeach()
target_link_options(kiln_cli PRIVATE LINKER:--as-needed)
# spdlog and fmt are compiled in: as shared libraries they would add a millisecond to every start.
set_source_files_properties(cli/console.cpp PROPERTIES COMPILE_DEFINITIONS "SPDLOG_FMT_EXTERNAL;FMT_HEADER_ONLY")
set_source_files_properties(cli/parser.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
add_subdirectory(watch)
