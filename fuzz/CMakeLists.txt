# With TARN_FUZZ each fuzz_*.c is a libFuzzer program. `replay` holds them all, with any compiler.
add_library(fuzz_support STATIC sandbox.c target.c)
target_link_libraries(fuzz_support PUBLIC libtarn ${snappy_library})
target_compile_definitions(fuzz_support INTERFACE TEST_FILES="${PROJECT_SOURCE_DIR}/tests")
set(fixed_nonce LINKER:--wrap=scram_random) # See fuzz_wire.c.

file(GLOB fuzz_sources CONFIGURE_DEPENDS fuzz_*.c)
add_executable(replay replay.c ${fuzz_sources})
target_link_libraries(replay PRIVATE fuzz_support)
target_link_options(replay PRIVATE ${fixed_nonce})

add_library(fuzz_driver OBJECT libfuzzer.c sql_mutation.c)
target_link_libraries(fuzz_driver PRIVATE tarn_flags)

if(TARN_FUZZ)
    # Its own branches would pass for coverage, and slow every run.
    set_source_files_properties(libfuzzer.c sql_mutation.c PROPERTIES
        COMPILE_OPTIONS -fno-sanitize=fuzzer-no-link)
    add_custom_target(fuzzers)
    foreach(source IN LISTS fuzz_sources)
        get_filename_component(name ${source} NAME_WE)
        add_executable(${name} ${source})
        target_link_libraries(${name} PRIVATE fuzz_driver fuzz_support)
        target_link_options(${name} PRIVATE -fsanitize=fuzzer)
        add_dependencies(fuzzers ${name})
    endforeach()
    target_link_options(fuzz_wire PRIVATE ${fixed_nonce})
endif()
