# The native parts of the Python package: the target `wheel` and the component `wheel`.
# One library has the whole API and, through a small launcher, serves as the command.
set(wheel_sources ${PROJECT_SOURCE_DIR}/packaging/wheel)

target_compile_options(tarn PRIVATE -fPIC) # A program's objects do not otherwise suit a library.
add_library(wheel_library MODULE EXCLUDE_FROM_ALL
    ${wheel_sources}/entry.c $<TARGET_OBJECTS:tarn> ${api_objects})
target_link_libraries(wheel_library PRIVATE $<TARGET_PROPERTY:tarn,LINK_LIBRARIES>)
target_link_options(wheel_library PRIVATE LINKER:--no-undefined LINKER:-z,nodelete)
add_dependencies(wheel_library tarn)

add_executable(wheel_launcher EXCLUDE_FROM_ALL ${wheel_sources}/launcher.c)
target_link_libraries(wheel_launcher PRIVATE tarn_flags ${CMAKE_DL_LIBS})

# The library loads libcurl only when it is needed, by way of this, so that the wheel bundles it.
add_library(wheel_curl MODULE EXCLUDE_FROM_ALL ${wheel_sources}/curl.c)
target_link_libraries(wheel_curl PRIVATE curl_dependency)
set_target_properties(wheel_curl PROPERTIES
    OUTPUT_NAME tarn_curl LIBRARY_OUTPUT_DIRECTORY wheel-files)

set_target_properties(wheel_library wheel_launcher PROPERTIES
    OUTPUT_NAME tarn LIBRARY_OUTPUT_DIRECTORY wheel-files RUNTIME_OUTPUT_DIRECTORY wheel-files)
add_custom_target(wheel)
add_dependencies(wheel wheel_library wheel_curl wheel_launcher)

if(NOT SKBUILD_SCRIPTS_DIR)
    set(SKBUILD_SCRIPTS_DIR bin)
endif()
install(TARGETS wheel_library wheel_curl DESTINATION tarn COMPONENT wheel EXCLUDE_FROM_ALL)
install(TARGETS wheel_launcher DESTINATION ${SKBUILD_SCRIPTS_DIR} COMPONENT wheel EXCLUDE_FROM_ALL)
