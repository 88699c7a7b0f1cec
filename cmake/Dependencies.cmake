# The system libraries that tarn links, as the interface library tarn_dependencies.
find_package(Threads REQUIRED)
find_package(PkgConfig)

set(missing_packages "")
if(NOT PKG_CONFIG_FOUND)
    list(APPEND missing_packages pkg-config)
endif()

# Links `target` to a module of pkg-config, or notes that Debian's `package` is missing.
macro(tarn_link_module target module package)
    if(PKG_CONFIG_FOUND)
        pkg_check_modules(${module} QUIET IMPORTED_TARGET ${module})
    endif()
    if(${module}_FOUND)
        target_link_libraries(${target} INTERFACE PkgConfig::${module})
    else()
        list(APPEND missing_packages ${package})
    endif()
endmacro()

add_library(tarn_dependencies INTERFACE)
tarn_link_module(tarn_dependencies expat libexpat1-dev)
tarn_link_module(tarn_dependencies libbrotlidec libbrotli-dev)
tarn_link_module(tarn_dependencies libbrotlienc libbrotli-dev)
tarn_link_module(tarn_dependencies libcrypto libssl-dev)
tarn_link_module(tarn_dependencies libdeflate libdeflate-dev)
tarn_link_module(tarn_dependencies liblz4 liblz4-dev)
tarn_link_module(tarn_dependencies liblzma liblzma-dev)
tarn_link_module(tarn_dependencies libpcre2-8 libpcre2-dev)
tarn_link_module(tarn_dependencies libssl libssl-dev)
tarn_link_module(tarn_dependencies libutf8proc libutf8proc-dev)
tarn_link_module(tarn_dependencies libxxhash libxxhash-dev)
tarn_link_module(tarn_dependencies libzip libzip-dev)
tarn_link_module(tarn_dependencies libzstd libzstd-dev)
tarn_link_module(tarn_dependencies yaml-0.1 libyaml-dev)
tarn_link_module(tarn_dependencies zlib zlib1g-dev)

# Not every distribution ships a pkg-config file for bzip2.
find_library(bzip2_library bz2)
if(NOT bzip2_library)
    list(APPEND missing_packages libbz2-dev)
endif()
target_link_libraries(tarn_dependencies INTERFACE ${bzip2_library} Threads::Threads m)

# libcurl is loaded at the first request, so only its headers are needed here.
add_library(curl_dependency INTERFACE)
tarn_link_module(curl_dependency libcurl libcurl4-openssl-dev)
target_include_directories(tarn_dependencies SYSTEM INTERFACE ${libcurl_INCLUDE_DIRS})
target_link_libraries(tarn_dependencies INTERFACE ${CMAKE_DL_LIBS})

# Only the command edits lines.
add_library(command_dependencies INTERFACE)
tarn_link_module(command_dependencies libedit libedit-dev)

if(TARN_TESTS)
    add_library(unit_test_dependencies INTERFACE)
    tarn_link_module(unit_test_dependencies cmocka libcmocka-dev)
endif()

# tarn has a Snappy codec of its own, which the tests compare with this one.
if(TARN_TESTS OR TARN_FUZZ)
    find_library(snappy_library snappy)
    if(NOT snappy_library)
        list(APPEND missing_packages libsnappy-dev)
    endif()
endif()

if(missing_packages)
    list(REMOVE_DUPLICATES missing_packages)
    list(JOIN missing_packages " " names)
    message(FATAL_ERROR "Some system packages are missing. On Debian or Ubuntu, run:\n"
        "  sudo apt-get install ${names}\n")
endif()
