# Installs the headers and the files that find_package(mfed) reads.
include(CMakePackageConfigHelpers)

set(package_dir "${CMAKE_INSTALL_DATADIR}/cmake/mfed")
configure_package_config_file("${CMAKE_CURRENT_LIST_DIR}/mfedConfig.cmake.in"
  "${PROJECT_BINARY_DIR}/mfedConfig.cmake" INSTALL_DESTINATION "${package_dir}")
write_basic_package_version_file("${PROJECT_BINARY_DIR}/mfedConfigVersion.cmake"
  COMPATIBILITY SameMinorVersion ARCH_INDEPENDENT)

install(DIRECTORY include/mfed TYPE INCLUDE)
install(TARGETS mfed_headers EXPORT mfedTargets)
install(EXPORT mfedTargets NAMESPACE mfed:: DESTINATION "${package_dir}")
install(FILES "${PROJECT_BINARY_DIR}/mfedConfig.cmake" "${PROJECT_BINARY_DIR}/mfedConfigVersion.cmake"
  "${CMAKE_CURRENT_LIST_DIR}/mpi.cmake" DESTINATION "${package_dir}")
install(FILES LICENSE TYPE DOC)
