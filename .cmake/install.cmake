# cmake --install, and the tarball and .deb of cpack. Only the C library, if it is asked for,
# depends on the processor.

include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

block()
  set(package ${CMAKE_INSTALL_DATADIR}/cmake/leftinv)
  set(version_file ${PROJECT_BINARY_DIR}/leftinvConfigVersion.cmake)
  write_basic_package_version_file(${version_file} COMPATIBILITY AnyNewerVersion ARCH_INDEPENDENT)

  install(DIRECTORY include/leftinv dsl/leftinv TYPE INCLUDE)
  install(TARGETS leftinv_headers EXPORT leftinvTargets
    INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
  install(TARGETS leftinv EXPORT leftinvTargets)
  install(EXPORT leftinvTargets NAMESPACE leftinv:: DESTINATION ${package})
  install(FILES .cmake/leftinvConfig.cmake .cmake/dependencies.cmake .cmake/runtime.cmake
    ${version_file} DESTINATION ${package})
  if(LEFTINV_C_LIBRARY)
    install(TARGETS leftinv_c)
  endif()
  install(DIRECTORY docs DESTINATION ${CMAKE_INSTALL_DATADIR}/doc/leftinv)
  install(FILES README.md DESTINATION ${CMAKE_INSTALL_DATADIR}/doc/leftinv OPTIONAL)
endblock()

# CPack's settings are global, so they belong to the outermost project.
if(NOT PROJECT_IS_TOP_LEVEL)
  return()
endif()
set(CPACK_GENERATOR TGZ DEB)
set(CPACK_PACKAGE_FILE_NAME leftinv-${PROJECT_VERSION})
set(CPACK_PACKAGE_VENDOR leftinv)
set(CPACK_PACKAGE_DESCRIPTION "A C++20 library for injective and invertible networks.")
set(CPACK_PACKAGE_CONTACT "The leftinv project" CACHE STRING "The maintainer named in the .deb")
set(CPACK_DEBIAN_PACKAGE_NAME libleftinv-dev)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
if(NOT LEFTINV_C_LIBRARY)
  set(CPACK_DEBIAN_PACKAGE_ARCHITECTURE all)
endif()
set(CPACK_DEBIAN_PACKAGE_SECTION libdevel)
string(JOIN ", " CPACK_DEBIAN_PACKAGE_DEPENDS "libboost-dev (>= 1.74)" "libeigen3-dev (>= 3.4)"
  "libxsimd-dev (>= 8.1)" "libxtensor-dev (>= 0.24)" "nlohmann-json3-dev (>= 3.11)")
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "libpng-dev, zlib1g-dev")
set(CPACK_DEBIAN_PACKAGE_SUGGESTS mpi-default-dev)
set(CPACK_SOURCE_GENERATOR TGZ)
set(CPACK_SOURCE_IGNORE_FILES "/[.]git(/|$)" "^${PROJECT_SOURCE_DIR}/build/" "^${PROJECT_BINARY_DIR}/")
set(CPACK_VERBATIM_VARIABLES ON)
include(CPack)
