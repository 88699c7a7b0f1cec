# libtarn.so, as the target tarn_shared. It is linked from the objects of the static library, of
# which it takes what its API needs.
set(api_pattern "/src/(library|adbc)/[^/]*$")
set(api_sources ${library_sources})
list(FILTER api_sources INCLUDE REGEX ${api_pattern})
set_source_files_properties(${api_sources} PROPERTIES
    INCLUDE_DIRECTORIES ${PROJECT_SOURCE_DIR}/include)

set(version_script ${PROJECT_SOURCE_DIR}/cmake/libtarn.map)
set(api_objects $<FILTER:$<TARGET_OBJECTS:libtarn>,INCLUDE,${api_pattern}>)
add_library(tarn_shared SHARED ${api_objects})
add_library(tarn::tarn ALIAS tarn_shared)
target_link_libraries(tarn_shared PRIVATE libtarn)
target_include_directories(tarn_shared INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
# It is never unloaded, since batches that outlive their database point at its code.
target_link_options(tarn_shared PRIVATE
    LINKER:--version-script=${version_script} LINKER:--as-needed LINKER:-z,nodelete)
set_target_properties(tarn_shared PROPERTIES
    OUTPUT_NAME tarn
    EXPORT_NAME tarn
    VERSION ${PROJECT_VERSION}
    SOVERSION 0 # Changes only if something in tarn.h does.
    LINKER_LANGUAGE C
    LINK_DEPENDS ${version_script})
