# The compiler flags that every target shares, as the interface library tarn_flags.
add_library(tarn_flags INTERFACE)
target_include_directories(tarn_flags INTERFACE ${PROJECT_SOURCE_DIR}/src)
target_compile_definitions(tarn_flags INTERFACE _GNU_SOURCE TARN_VERSION="${PROJECT_VERSION}")
target_compile_options(tarn_flags INTERFACE
    -Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wvla -Wformat=2
    -Wno-missing-field-initializers
    # Vectors and rows are raw memory that is read at several widths.
    -fno-strict-aliasing
    # A fused multiply-add rounds differently, and answers must not depend on the CPU level.
    -ffp-contract=off
    -fno-math-errno)

# Arm's char has no sign, and answers must not depend on the CPU's make either.
if(NOT CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
    target_compile_options(tarn_flags INTERFACE -fsigned-char)
endif()

# Line tables are all that a profile or a sanitizer's report needs, and are quicker to build.
if(TARN_SANITIZE OR CMAKE_BUILD_TYPE STREQUAL "Release")
    target_compile_options(tarn_flags INTERFACE -g1)
endif()

if(TARN_WERROR)
    target_compile_options(tarn_flags INTERFACE -Werror)
endif()

if(TARN_SANITIZE)
    target_compile_options(tarn_flags INTERFACE
        -O1 -fsanitize=${TARN_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer)
    target_link_options(tarn_flags INTERFACE -fsanitize=${TARN_SANITIZE})

    # Code that seldom loops over rows takes longer to optimise than the tests spend in it.
    if(NOT TARN_FUZZ)
        set(cold_folders adbc catalog cli engine io lake library pgwire plan sql xlsx)
        list(TRANSFORM cold_folders REPLACE ".+" "${PROJECT_SOURCE_DIR}/src/\\0/*.c")
        file(GLOB_RECURSE cold_sources ${cold_folders})
        set_source_files_properties(${cold_sources} PROPERTIES COMPILE_OPTIONS -O0)
    endif()
endif()

if(TARN_FUZZ)
    if(NOT CMAKE_C_COMPILER_ID MATCHES "Clang")
        message(FATAL_ERROR "TARN_FUZZ needs Clang: configure a new build folder with CC=clang")
    endif()
    target_compile_options(tarn_flags INTERFACE -fsanitize=fuzzer-no-link)
    target_link_options(tarn_flags INTERFACE -fsanitize=fuzzer-no-link)
endif()
