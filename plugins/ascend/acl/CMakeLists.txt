kiln_add_plugin(acl library.cpp runtime.cpp)
target_include_directories(kiln-acl PRIVATE ../..)
target_link_libraries(kiln-acl PRIVATE ${CMAKE_DL_LIBS})
