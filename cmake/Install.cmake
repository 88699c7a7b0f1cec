# What `cmake --install` installs, in the components command, library and development.
include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

install(TARGETS tarn RUNTIME COMPONENT command)
install(FILES LICENSE TYPE DOC COMPONENT command)
install(FILES docs/interfaces/tarn.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1 COMPONENT command)

install(TARGETS tarn_shared EXPORT tarn
    LIBRARY COMPONENT library NAMELINK_COMPONENT development
    INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(FILES include/tarn.h include/tarn_cluster.h TYPE INCLUDE COMPONENT development)

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/tarn)
install(EXPORT tarn NAMESPACE tarn:: FILE tarnConfig.cmake
    DESTINATION ${package_folder} COMPONENT development)
write_basic_package_version_file(tarnConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
install(FILES ${PROJECT_BINARY_DIR}/tarnConfigVersion.cmake
    DESTINATION ${package_folder} COMPONENT development)

# Its paths are relative, so it suits whatever prefix is chosen at installation.
file(RELATIVE_PATH pc_to_prefix ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_PREFIX})
file(RELATIVE_PATH prefix_to_libdir ${CMAKE_INSTALL_PREFIX} ${CMAKE_INSTALL_FULL_LIBDIR})
file(RELATIVE_PATH prefix_to_includedir ${CMAKE_INSTALL_PREFIX} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
configure_file(cmake/tarn.pc.in tarn.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/tarn.pc
    DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig COMPONENT development)
