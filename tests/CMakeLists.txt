# Everything is found by glob. Each test has a target of its name, which `tests/run --only` builds.
find_package(doctest CONFIG REQUIRED)
find_package(MPI REQUIRED COMPONENTS CXX)
find_program(LEFTINV_PYTHON python3 REQUIRED DOC "Python with support/requirements.txt")
find_program(LEFTINV_GCC gcc REQUIRED)
find_program(LEFTINV_GXX g++ REQUIRED)
find_program(LEFTINV_CLANG NAMES clang-19 clang REQUIRED)
find_program(LEFTINV_CLANGXX NAMES clang++-19 clang++ REQUIRED)
find_program(LEFTINV_NVCC nvcc)

set(definitions LEFTINV_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
foreach(tool LEFTINV_PYTHON LEFTINV_GCC LEFTINV_CLANG LEFTINV_NVCC)
  if(${tool})
    list(APPEND definitions ${tool}="${${tool}}")
  endif()
endforeach()

add_library(test_program INTERFACE)
target_link_libraries(test_program INTERFACE leftinv_program doctest::doctest)
target_include_directories(test_program INTERFACE .)
target_compile_definitions(test_program INTERFACE ${definitions})

include(support/flag_files.cmake)
include(support/one_unit.cmake)

# unit.GROUP and unit.GROUP.keys: the doctest cases of unit/GROUP/*.cpp.
add_library(test_main STATIC support/main.cpp)
target_link_libraries(test_main PRIVATE test_program)
use_precompiled_header(test_main 0)

file(GLOB directories CONFIGURE_DEPENDS unit/*)
foreach(directory IN LISTS directories)
  file(GLOB sources CONFIGURE_DEPENDS ${directory}/*.cpp)
  if(NOT sources)
    continue()
  endif()
  cmake_path(GET directory FILENAME group)
  set(test unit.${group})
  set(unit ${CMAKE_CURRENT_BINARY_DIR}/${test}.cpp)
  as_one_unit(${unit} ${sources})
  add_executable(${test} ${unit})
  target_include_directories(${test} PRIVATE ${directory})
  target_link_libraries(${test} PRIVATE test_main test_program)
  add_test(NAME ${test} COMMAND ${test} --test-suite-exclude=keys)

  set(level 0)
  foreach(source IN LISTS sources)
    file(STRINGS ${source} first_line LIMIT_COUNT 1)
    if(first_line MATCHES "Optimised")
      set(level 2)
    endif()
    file(STRINGS ${source} keys REGEX "(TEST_SUITE|TEST_SUITE_BEGIN|test_suite)\\(\"keys\"")
    if(keys AND NOT TEST ${test}.keys)
      add_test(NAME ${test}.keys COMMAND ${test} --test-suite=keys)
      set_tests_properties(${test}.keys PROPERTIES LABELS keys)
    endif()
  endforeach()
  use_precompiled_header(${test} ${level})
endforeach()

# rejected.NAME: the programs that must not compile.
set(check_rejected ${LEFTINV_PYTHON} ${support}/rejected.py
  --flags ${compiled_flags} --compiler ${LEFTINV_GXX} --compiler ${LEFTINV_CLANGXX})
file(GLOB sources CONFIGURE_DEPENDS rejected/*.cpp)
foreach(source IN LISTS sources)
  cmake_path(GET source STEM name)
  add_custom_target(rejected.${name})
  add_test(NAME rejected.${name} COMMAND ${check_rejected} ${source})
endforeach()

# docs.PAGE, docs.PAGE.c and docs.PAGE.rejected: the code in the documentation.
file(GLOB pages CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/README.md ${PROJECT_SOURCE_DIR}/docs/*.md)
foreach(page IN LISTS pages)
  file(STRINGS ${page} blocks REGEX "^ *```cpp")
  if(NOT blocks)
    continue()
  endif()
  cmake_path(GET page STEM name)
  set(test docs.${name})
  set(directory ${CMAKE_CURRENT_BINARY_DIR}/pages/${name})
  set(source ${directory}/page.cpp)
  file(MAKE_DIRECTORY ${directory})
  add_custom_command(OUTPUT ${source} DEPENDS ${page} support/page_program.py VERBATIM
    COMMAND ${LEFTINV_PYTHON} ${support}/page_program.py ${page} ${source})
  add_executable(${test} ${source})
  target_link_libraries(${test} PRIVATE test_program)
  # A page names results that it never uses, and may use a name twice.
  set_source_files_properties(${source} PROPERTIES
    COMPILE_OPTIONS "-Wno-unused;-Wno-unused-parameter;-Wno-shadow")
  use_precompiled_header(${test} 0)
  add_test(NAME ${test} COMMAND ${test} WORKING_DIRECTORY ${directory})

  file(STRINGS ${page} calls_from_c REGEX "^```c$")
  if(calls_from_c)
    add_test(NAME ${test}.c COMMAND ${LEFTINV_PYTHON} ${support}/page_in_c.py
      ${page} $<TARGET_FILE:${test}> ${LEFTINV_GCC})
  endif()

  file(STRINGS ${page} rejected REGEX "^ *<!-- rejected:")
  if(rejected)
    add_test(NAME ${test}.rejected COMMAND ${check_rejected} ${source})
  endif()
endforeach()

add_custom_target(manual)
add_test(NAME manual COMMAND ${LEFTINV_PYTHON} ${support}/manual.py)

add_custom_target(folders)
add_test(NAME folders COMMAND ${LEFTINV_PYTHON} ${support}/folders.py)

# sets.NAME: the loops and the laws again, on a narrower instruction set than the processor's best.
if(TARGET leftinv_avx2)
  foreach(set sse2 avx2)
    add_custom_target(sets.${set} DEPENDS unit.sets unit.laws unit.formulas unit.kernels)
    add_test(NAME sets.${set} COMMAND unit.sets)
    add_test(NAME sets.${set}.laws COMMAND unit.laws)
    add_test(NAME sets.${set}.functions COMMAND unit.formulas --source-file=*functions.cpp)
    add_test(NAME sets.${set}.kernels COMMAND unit.kernels --source-file=*architectures.cpp)
    set_tests_properties(sets.${set} sets.${set}.laws sets.${set}.functions sets.${set}.kernels
      PROPERTIES ENVIRONMENT LEFTINV_CPU=${set})
  endforeach()
endif()

add_custom_target(c_interface ALL DEPENDS leftinv_c)
add_test(NAME c_interface COMMAND ${LEFTINV_PYTHON} ${CMAKE_CURRENT_SOURCE_DIR}/c_interface/calls.py
  $<TARGET_FILE:leftinv_c> ${LEFTINV_GCC})

add_subdirectory(flags)
add_subdirectory(python)
add_subdirectory(stacks)

# mpi: two ranks against one process, through a failure and a resumption.
add_custom_target(mpi DEPENDS examples.distributed)
add_test(NAME mpi COMMAND ${LEFTINV_PYTHON} ${CMAKE_CURRENT_SOURCE_DIR}/mpi/resume.py
  ${PROJECT_SOURCE_DIR}/examples/support/two_ranks.sh $<TARGET_FILE:examples.distributed>)
set_tests_properties(mpi PROPERTIES PROCESSORS 2)

# headers.FOLDER: each header compiles alone. clang is used because g++ builds everything else.
# Leaving out the runtime's bodies halves the time; those are headers too, and are checked as such.
add_custom_target(headers)
function(check_headers folder flags)
  add_custom_target(headers.${folder})
  add_test(NAME headers.${folder} COMMAND ${LEFTINV_PYTHON} ${support}/headers_alone.py
    ${PROJECT_SOURCE_DIR}/${folder} ${LEFTINV_CLANGXX} @${flags} ${leftinv_warnings}
    CONFIGURATIONS long)
  set_tests_properties(headers.${folder} PROPERTIES PROCESSORS 2)
endfunction()
check_headers(dsl ${dsl_flags})
check_headers(include ${compiled_flags})

# bench.NAME: built on request by bench/run.
file(GLOB sources CONFIGURE_DEPENDS bench/*.cpp)
foreach(source IN LISTS sources)
  cmake_path(GET source STEM name)
  add_executable(bench.${name} EXCLUDE_FROM_ALL ${source})
  target_link_libraries(bench.${name} PRIVATE test_program)
  set_target_properties(bench.${name} PROPERTIES LEFTINV_LEVEL 3)
endforeach()

# For bench/flows, whose scripts compile a shared library for each side and flow that is asked for.
write_flag_file(${PROJECT_BINARY_DIR}/bench.flags ${leftinv_checks} ${leftinv_native} -O3 -DNDEBUG
  -fPIC -fvisibility=hidden -I${CMAKE_CURRENT_SOURCE_DIR})
