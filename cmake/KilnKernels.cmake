# kiln_add_kernels(TARGET [PROJECT kiln.yaml] [SOCS soc...] ...) builds a kiln project as part of `all`.
# docs/build-systems.md describes the arguments.

cmake_policy(PUSH)
if(POLICY CMP0116)
  cmake_policy(SET CMP0116 NEW)  # Depfiles name their target by its absolute path.
endif()

# Asks kiln, by the command in ARGN, what it would publish below `out`. A kiln that is part of this build
# cannot be asked yet.
function(_kiln_list_outputs result project out)
  set(${result} "" PARENT_SCOPE)
  get_target_property(imported kiln::cli IMPORTED)
  if(NOT imported)
    return()
  endif()
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${project}")
  execute_process(COMMAND ${ARGN} --json RESULT_VARIABLE failed OUTPUT_VARIABLE plan ERROR_VARIABLE complaint)
  if(failed)
    # The cause may be a source that the build has yet to generate. Any other, the build will report.
    message(STATUS "kiln cannot list the outputs of ${project} yet:\n${complaint}")
    return()
  endif()
  # kiln resolves links in the output folder's path, and CMake does not.
  file(MAKE_DIRECTORY "${out}")
  file(REAL_PATH "${out}" out)
  set(outputs "")
  string(JSON binaries GET "${plan}" binaries)
  string(JSON binary_count LENGTH "${binaries}")
  set(binary 0)
  while(binary LESS binary_count)
    string(JSON files GET "${binaries}" ${binary} files)
    string(JSON file_count LENGTH "${files}")
    set(index 0)
    while(index LESS file_count)
      string(JSON file GET "${files}" ${index})
      file(RELATIVE_PATH name "${out}" "${file}")
      list(APPEND outputs "${name}")
      math(EXPR index "${index} + 1")
    endwhile()
    math(EXPR binary "${binary} + 1")
  endwhile()
  set(${result} "${outputs}" PARENT_SCOPE)
endfunction()

# The project's C++ compiler as a value for CXX, with what tells it which machine to compile for.
function(_kiln_project_compiler result)
  set(words "${CMAKE_CXX_COMPILER}" ${CMAKE_CXX_COMPILER_ARG1})
  if(CMAKE_CXX_COMPILER_TARGET AND CMAKE_CXX_COMPILE_OPTIONS_TARGET)
    list(APPEND words "${CMAKE_CXX_COMPILE_OPTIONS_TARGET}${CMAKE_CXX_COMPILER_TARGET}")
  endif()
  if(CMAKE_SYSROOT)
    list(APPEND words "--sysroot=${CMAKE_SYSROOT}")
  endif()
  list(JOIN words " " words)
  set(${result} "${words}" PARENT_SCOPE)
endfunction()

# Makes TARGET::SOC for each SoC's folder that gets shared libraries. ARGN are the published files.
function(_kiln_add_link_targets target out)
  foreach(file IN LISTS ARGN)
    file(RELATIVE_PATH name "${out}" "${file}")
    if(NOT name MATCHES "^([^/]+)/([^/]+\\.so)$")
      continue()
    endif()
    set(soc "${CMAKE_MATCH_1}")
    set(name "${CMAKE_MATCH_2}")
    set(library ${target}.${soc})
    if(NOT TARGET ${library})
      add_library(${library} INTERFACE)
      add_library(${target}::${soc} ALIAS ${library})
      add_dependencies(${library} ${target})
      target_link_directories(${library} INTERFACE "${out}/${soc}")
    endif()
    # It has no soname, so a path would go into the program. By name, it is found through the run path.
    target_link_libraries(${library} INTERFACE "-l:${name}")
    set_property(TARGET ${library} APPEND PROPERTY INTERFACE_LINK_DEPENDS "${file}")
  endforeach()
endfunction()

function(kiln_add_kernels target)
  if(CMAKE_VERSION VERSION_LESS 3.20)
    message(FATAL_ERROR "kiln_add_kernels needs CMake 3.20 or later, for depfiles")
  endif()
  set(single PROJECT OUTPUT_DIRECTORY TOOLCHAIN LAYOUT JOBS)
  set(several SOCS KERNELS ENVIRONMENT DEPENDS BYPRODUCTS)
  cmake_parse_arguments(PARSE_ARGV 1 ARG EXCLUDE_FROM_ALL "${single}" "${several}")
  if(DEFINED ARG_UNPARSED_ARGUMENTS)
    string(JOIN ", " known ${single} ${several} EXCLUDE_FROM_ALL)
    message(FATAL_ERROR "kiln_add_kernels(${target}): unknown arguments: ${ARG_UNPARSED_ARGUMENTS}\n"
                        "It takes ${known}.")
  endif()
  if(NOT DEFINED ARG_PROJECT)
    set(ARG_PROJECT kiln.yaml)
  endif()
  if(NOT DEFINED ARG_OUTPUT_DIRECTORY)
    set(ARG_OUTPUT_DIRECTORY ${target}-out)
  endif()
  get_filename_component(project "${ARG_PROJECT}" ABSOLUTE)
  if(IS_DIRECTORY "${project}")
    string(APPEND project /kiln.yaml)
  endif()
  get_filename_component(out "${ARG_OUTPUT_DIRECTORY}" ABSOLUTE BASE_DIR "${CMAKE_CURRENT_BINARY_DIR}")

  set(request "${project}" "--output=${out}")
  foreach(soc IN LISTS ARG_SOCS)
    list(APPEND request "--soc=${soc}")
  endforeach()
  foreach(kernel IN LISTS ARG_KERNELS)
    list(APPEND request "--kernel=${kernel}")
  endforeach()
  foreach(option toolchain layout jobs)
    string(TOUPPER ${option} key)
    if(DEFINED ARG_${key})
      list(APPEND request "--${option}=${ARG_${key}}")
    endif()
  endforeach()

  if(CMAKE_CXX_COMPILER_LOADED)
    _kiln_project_compiler(compiler)
    list(PREPEND ARG_ENVIRONMENT "CXX=${compiler}")  # The caller's own comes later, and wins.
  endif()

  _kiln_list_outputs(listed "${project}" "${out}" env ${ARG_ENVIRONMENT} "${KILN_EXECUTABLE}" plan ${request})
  list(APPEND listed ${ARG_BYPRODUCTS})
  list(REMOVE_DUPLICATES listed)
  list(TRANSFORM listed PREPEND "${out}/")

  if(CMAKE_GENERATOR MATCHES Makefiles)
    # make lends its job slots only to a command that mentions $(MAKE).
    list(APPEND ARG_ENVIRONMENT "MAKE=$(MAKE)")
  endif()
  if(TARGET kiln_plugins)
    list(APPEND ARG_DEPENDS kiln_plugins)
  endif()
  # Outputs that are up to date keep their times, so a stamp says when kiln last ran.
  set(stamp "${out}/.kiln/${target}.stamp")
  set(depfile "${CMAKE_CURRENT_BINARY_DIR}/CMakeFiles/${target}.d")
  add_custom_command(
    OUTPUT "${stamp}"
    BYPRODUCTS ${listed}
    # CMake reads the depfile itself, so it must hold none of Make's functions.
    COMMAND env -u MAKELEVEL ${ARG_ENVIRONMENT} $<TARGET_FILE:kiln::cli> build ${request} "--depfile=${depfile}" "--stamp=${stamp}"
    # For Make, CMake only ever adds to this list, so a deleted header would keep the target out of date.
    COMMAND ${CMAKE_COMMAND} -E rm -f "${CMAKE_CURRENT_BINARY_DIR}/CMakeFiles/${target}.dir/compiler_depend.internal"
    DEPENDS "${project}" kiln::cli ${ARG_DEPENDS}
    DEPFILE "${depfile}"
    COMMENT "Building the kernels of ${target}"
    USES_TERMINAL  # Ninja lends no job slots; this has it run one kiln at a time.
    VERBATIM)
  set(all ALL)
  if(ARG_EXCLUDE_FROM_ALL)
    set(all "")
  endif()
  add_custom_target(${target} ${all} DEPENDS "${stamp}")
  set_target_properties(${target} PROPERTIES KILN_OUTPUT_DIRECTORY "${out}" KILN_OUTPUTS "${listed}")
  _kiln_add_link_targets(${target} "${out}" ${listed})
endfunction()

cmake_policy(POP)
