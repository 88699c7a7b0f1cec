# The fault sweeps: one program, and a test for each file of cases.
add_executable(sweep faults.c front.c suite.c sweep.c world.c)
target_link_libraries(sweep PRIVATE libtarn)

# The linker sends tarn's calls of these functions to faults.c, so tarn itself needs no hooks.
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS faults.c)
file(STRINGS faults.c wrapped REGEX "^WRAP")
list(TRANSFORM wrapped REPLACE "^[A-Z_]+\\(([a-z0-9_]+),.*" "LINKER:--wrap=\\1")
target_link_options(sweep PRIVATE ${wrapped})

# A sanitizer makes each run several times dearer, so there only the calling function counts.
if(TARN_SANITIZE)
    set(depth --depth 1)
endif()
file(GLOB suites CONFIGURE_DEPENDS cases/*.sql)
foreach(suite IN LISTS suites)
    get_filename_component(name ${suite} NAME_WE)
    add_test(NAME sweep_${name} COMMAND sweep ${depth} ${suite})
endforeach()
