find_package(CURL 7.66 REQUIRED)
find_package(OpenSSL 1.1.1 REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(hiredis REQUIRED IMPORTED_TARGET hiredis)
pkg_check_modules(zstd REQUIRED IMPORTED_TARGET libzstd)

kiln_add_plugin(codec codec.cpp)
target_link_libraries(kiln-codec PRIVATE PkgConfig::zstd kiln_util)

kiln_add_plugin(storage-file file.cpp)

kiln_add_plugin(storage-http http.cpp)
target_link_libraries(kiln-storage-http PRIVATE CURL::libcurl kiln_util)

add_library(kiln_redis STATIC redis_connection.cpp)
target_link_libraries(kiln_redis PUBLIC kiln::sdk PRIVATE PkgConfig::hiredis)

kiln_add_plugin(storage-redis redis.cpp)
target_link_libraries(kiln-storage-redis PRIVATE kiln_redis)

kiln_add_plugin(storage-rediss rediss.cpp)
target_link_libraries(kiln-storage-rediss PRIVATE kiln_redis OpenSSL::SSL)
