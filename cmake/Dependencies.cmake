# The system libraries that tarn links, as the interface library tarn_dependencies.
find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(system REQUIRED IMPORTED_TARGET
    expat libbrotlidec libbrotlienc libcrypto libdeflate liblz4 libpcre2-8 libssl libutf8proc
    libxxhash libzip libzstd yaml-0.1 zlib)
# Not every distribution ships a pkg-config file for snappy.
find_library(snappy_library snappy REQUIRED)

add_library(tarn_dependencies INTERFACE)
target_link_libraries(tarn_dependencies INTERFACE
    PkgConfig::system ${snappy_library} Threads::Threads m)
