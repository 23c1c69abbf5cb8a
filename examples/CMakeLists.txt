# FIELD/NAME.cpp is the program examples.NAME. NAME.sh beside it, if any, carries on from its output.
find_package(CLI11 CONFIG REQUIRED)

file(GLOB support_sources CONFIGURE_DEPENDS support/*.cpp)
add_library(example_support STATIC EXCLUDE_FROM_ALL ${support_sources})
target_include_directories(example_support PUBLIC .)
target_link_libraries(example_support PUBLIC leftinv_program PRIVATE CLI11::CLI11)
# Optimising CLI11 and the JSON writer would double the time to compile them, and gain nothing.
set_source_files_properties(support/example.cpp PROPERTIES COMPILE_OPTIONS -O0)

file(GLOB sources CONFIGURE_DEPENDS */*.cpp)
list(REMOVE_ITEM sources ${support_sources})
foreach(source IN LISTS sources)
  cmake_path(GET source STEM name)
  set(example examples.${name})
  file(STRINGS ${source} uses_mpi REGEX "leftinv/mpi.hpp")
  if(uses_mpi AND NOT TARGET leftinv::mpi)
    continue()
  endif()
  add_executable(${example} ${source})
  target_link_libraries(${example} PRIVATE example_support)
  set(launcher)
  if(uses_mpi)
    target_link_libraries(${example} PRIVATE leftinv::mpi)
    set(launcher ${CMAKE_CURRENT_SOURCE_DIR}/support/two_ranks.sh)
  endif()
  if(LEFTINV_TESTS)
    use_precompiled_header(${example} 2)
  endif()

  # Apart from out/, so that a quick run never replaces the results of a full one.
  set(output ${PROJECT_BINARY_DIR}/quick/${name})
  add_test(NAME ${example} COMMAND ${launcher} $<TARGET_FILE:${example}> --quick --out ${output})
  add_test(NAME ${example}.help COMMAND ${example} --help)
  set_tests_properties(${example} PROPERTIES
    FIXTURES_SETUP ${example} FAIL_REGULAR_EXPRESSION "is not drawn")

  file(GLOB script CONFIGURE_DEPENDS */${name}.sh)
  if(script)
    add_test(NAME ${example}.script COMMAND bash ${script} ${output})
    set_tests_properties(${example}.script PROPERTIES FIXTURES_REQUIRED ${example})
  endif()
endforeach()

add_subdirectory(flows/density)

if(LEFTINV_TESTS)
  set(tests ${PROJECT_SOURCE_DIR}/tests)
  add_test(NAME examples.moons.keys COMMAND bash ${tests}/keys/moons/check.sh
    $<TARGET_FILE:examples.moons> ${PROJECT_BINARY_DIR}/quick/moons.keys)
  set_tests_properties(examples.moons.keys PROPERTIES LABELS keys)

  add_executable(examples.bounds ${tests}/examples/bounds.cpp ${tests}/examples/pictures.cpp)
  target_link_libraries(examples.bounds PRIVATE example_support test_main test_program)
  add_test(NAME examples.bounds COMMAND examples.bounds)

  add_executable(examples.tables ${tests}/examples/table_flow.cpp)
  target_link_libraries(examples.tables PRIVATE table_flow test_main test_program)
  use_precompiled_header(examples.tables 0)
  add_dependencies(examples.tables examples.density examples.posterior)
  add_test(NAME examples.tables COMMAND examples.tables)
  add_test(NAME examples.tables.commands COMMAND ${CMAKE_COMMAND} -E env
    LEFTINV_EXAMPLES=${CMAKE_CURRENT_BINARY_DIR}
    ${LEFTINV_PYTHON} -B -m pytest -q -p no:cacheprovider ${tests}/examples/tables.py)
  add_test(NAME examples.reconstruct.commands COMMAND ${CMAKE_COMMAND} -E env
    LEFTINV_EXAMPLES=${CMAKE_CURRENT_BINARY_DIR}
    ${LEFTINV_PYTHON} -B -m pytest -q -p no:cacheprovider ${tests}/examples/reconstruct.py)
endif()
