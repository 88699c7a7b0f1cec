# Each test_*.c is a cmocka program of its own.
pkg_check_modules(cmocka REQUIRED IMPORTED_TARGET cmocka)
file(GLOB test_sources CONFIGURE_DEPENDS test_*.c)
foreach(source IN LISTS test_sources)
    get_filename_component(name ${source} NAME_WE)
    add_executable(${name} ${source})
    target_link_libraries(${name} PRIVATE libtarn PkgConfig::cmocka)
    add_test(NAME ${name} COMMAND ${name})
endforeach()
