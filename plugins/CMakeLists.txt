add_subdirectory(cann/scan)
