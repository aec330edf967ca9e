add_subdirectory(cann/scan)
add_subdirectory(cann/generate)
