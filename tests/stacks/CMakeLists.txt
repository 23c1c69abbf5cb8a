# stacks.verdicts and stacks.round_trips. `tests/run --only stacks.rest` runs the other round trips.
function(generate_stacks name)
  add_custom_command(OUTPUT ${name}.cpp DEPENDS generate.py VERBATIM
    COMMAND ${LEFTINV_PYTHON} ${CMAKE_CURRENT_SOURCE_DIR}/generate.py ${ARGN} ${name}.cpp)
endfunction()

generate_stacks(verdicts)
add_custom_target(stacks.verdicts ALL DEPENDS verdicts.cpp)
add_test(NAME stacks.verdicts COMMAND ${LEFTINV_GXX} @${dsl_flags} -fsyntax-only verdicts.cpp)

generate_stacks(round_trips --round-trips 30)
generate_stacks(rest --first 30 --round-trips 300)
foreach(name round_trips rest)
  add_executable(stacks.${name} ${name}.cpp)
  target_link_libraries(stacks.${name} PRIVATE test_main test_program)
  use_precompiled_header(stacks.${name} 0)
endforeach()
add_test(NAME stacks.round_trips COMMAND stacks.round_trips)
set_target_properties(stacks.rest PROPERTIES EXCLUDE_FROM_ALL ON)
add_test(NAME stacks.rest COMMAND stacks.rest CONFIGURATIONS long)
