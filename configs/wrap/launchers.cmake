# An initial cache for `kiln wrap`. CMake reads the launchers of its own languages from the environment only
# from 3.17 on, and those of other languages never. A value from the cache, -D or the project wins.
foreach(variable $ENV{KILN_WRAP_LAUNCHERS})
  set(${variable} "$ENV{${variable}}" CACHE STRING "Compiler launcher")
endforeach()
