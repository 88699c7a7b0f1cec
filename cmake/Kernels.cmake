# Compiles src/kernel once for each CPU level. The levels match CpuLevel in src/base/machine.h.
function(tarn_kernel_objects result)
    file(GLOB sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/src/kernel/*.c)
    set(levels baseline) # On 64-bit Arm the baseline includes NEON.
    if(TARN_SANITIZE STREQUAL "thread")
        # The levels touch the same memory, so one is enough to show a race.
        target_compile_definitions(tarn_flags INTERFACE TARN_BASELINE_ONLY)
    elseif(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
        list(APPEND levels avx2 avx512)
        set(avx2_flags -mavx2 -mbmi -mbmi2 -mpopcnt)
        set(avx512_flags ${avx2_flags} -mavx512f -mavx512bw -mavx512dq -mavx512vl)
    endif()

    set(objects "")
    foreach(level IN LISTS levels)
        add_library(kernel_${level} OBJECT ${sources})
        target_link_libraries(kernel_${level} PRIVATE tarn_flags)
        target_compile_definitions(kernel_${level} PRIVATE KERNEL_LEVEL=${level})
        target_compile_options(kernel_${level} PRIVATE ${${level}_flags})
        list(APPEND objects $<TARGET_OBJECTS:kernel_${level}>)
    endforeach()
    set(${result} ${objects} PARENT_SCOPE)
endfunction()
