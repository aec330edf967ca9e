find_path(KILN_OPENSSL_INCLUDE_DIR openssl/sha.h REQUIRED)
# Loading the shared libcrypto for one digest would add a millisecond to every build.
find_library(KILN_LIBCRYPTO NAMES libcrypto.a crypto REQUIRED)

# What any plugin may need. It is no unity build, so that a plugin links only the files that it uses.
add_library(kiln_util STATIC bytes.cpp sha256.cpp shared_library.cpp text.cpp)
target_include_directories(kiln_util PUBLIC ${PROJECT_SOURCE_DIR}/plugins ${PROJECT_SOURCE_DIR}/plugins/lib)
target_include_directories(kiln_util SYSTEM PRIVATE ${KILN_OPENSSL_INCLUDE_DIR})
target_link_libraries(kiln_util PUBLIC kiln::sdk Boost::headers PRIVATE ${KILN_LIBCRYPTO} ${CMAKE_DL_LIBS})
