# What the Python package has beside its own source: the C library, and for compiling a type, the
# runtime and the headers. A wheel installs this component, and so does the target `python_native`,
# into python/leftinv/native in the build folder.

block()
  set(component COMPONENT python EXCLUDE_FROM_ALL)
  set(native leftinv/native)
  get_target_property(boost Boost::headers INTERFACE_INCLUDE_DIRECTORIES)

  install(PROGRAMS $<TARGET_FILE:leftinv_c> DESTINATION ${native} RENAME libleftinv.so ${component})
  install(FILES $<TARGET_FILE:leftinv_runtime> DESTINATION ${native} ${component})
  install(DIRECTORY include/leftinv dsl/leftinv DESTINATION ${native}/include ${component})
  install(DIRECTORY ${boost}/boost/hana DESTINATION ${native}/include/boost ${component}
    PATTERN experimental EXCLUDE)

  set(prefix ${PROJECT_BINARY_DIR}/python)
  add_custom_target(python_native VERBATIM
    COMMAND ${CMAKE_COMMAND} -E rm -rf ${prefix}/${native}/include
    COMMAND ${CMAKE_COMMAND} -DCOMPONENT=python
      -DCMAKE_INSTALL_PREFIX=${prefix} -P ${PROJECT_BINARY_DIR}/cmake_install.cmake
      > ${PROJECT_BINARY_DIR}/python_native.log)
  add_dependencies(python_native leftinv_c leftinv_runtime)
endblock()
