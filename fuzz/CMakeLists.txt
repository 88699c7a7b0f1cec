# Each fuzz_*.c is a libFuzzer program. Without TARN_FUZZ they are only compiled, so that they keep
# up with the code that they call.
file(GLOB fuzz_sources CONFIGURE_DEPENDS fuzz_*.c)
foreach(source IN LISTS fuzz_sources)
    get_filename_component(name ${source} NAME_WE)
    if(TARN_FUZZ)
        add_executable(${name} ${source})
        target_link_libraries(${name} PRIVATE libtarn)
        target_link_options(${name} PRIVATE -fsanitize=fuzzer)
    else()
        add_library(${name} OBJECT ${source})
        target_link_libraries(${name} PRIVATE tarn_flags)
    endif()
endforeach()
