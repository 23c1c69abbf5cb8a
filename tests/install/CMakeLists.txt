# install.ROUTE: a user's project gets the library by that route. The processor's flag is that of
# example_support, because Eigen's alignment must agree between objects.
foreach(route package git subdirectory)
  add_custom_target(install.${route} ALL DEPENDS example_support)
  add_test(NAME install.${route} COMMAND bash ${CMAKE_CURRENT_SOURCE_DIR}/check.sh
    ${route} ${PROJECT_BINARY_DIR} ${PROJECT_VERSION} $<TARGET_FILE:example_support>)
  set_property(TEST install.${route} PROPERTY ENVIRONMENT
    CXX=${CMAKE_CXX_COMPILER} "CXXFLAGS=-Og ${leftinv_native}")
endforeach()
set_tests_properties(install.package PROPERTIES COST 150) # long tests start first

# install.bare: configuring and installing with nothing but the library's own dependencies.
add_custom_target(install.bare)
add_test(NAME install.bare COMMAND bash ${CMAKE_CURRENT_SOURCE_DIR}/bare.sh)
set_property(TEST install.bare PROPERTY ENVIRONMENT CXX=${CMAKE_CXX_COMPILER})
