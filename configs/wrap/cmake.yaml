# What `kiln wrap` does for CMake. docs/wrap.md explains the keys.
format: 1
launchers: [CMAKE_C_COMPILER_LAUNCHER, CMAKE_CXX_COMPILER_LAUNCHER]
scripts: {cmake: cmake.sh}
files: [launchers.cmake]
probes: ["*/CMakeFiles/CMakeScratch/*", "*/CMakeFiles/CMakeTmp/*", "*/CMakeFiles/cmTC_*"]
