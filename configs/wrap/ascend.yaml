# What `kiln wrap` does for CANN. docs/wrap.md explains the keys.
format: 1
programs: [opc, asc_opc]
launchers: [CMAKE_ASC_COMPILER_LAUNCHER]
