# Compile time is most of the tests' cost, so programs share a precompiled <leftinv/leftinv.hpp>. Unit
# tests and pages are not optimised, unless the first line of one of their files says "Optimised";
# the runtime and the examples are.

set(support ${CMAKE_CURRENT_LIST_DIR})
# By default g++ spends a tenth of its time collecting garbage.
target_compile_options(leftinv_program INTERFACE
  $<$<CXX_COMPILER_ID:GNU>:--param=ggc-min-heapsize=800000>)

file(CONFIGURE OUTPUT precompiled.cpp CONTENT "")
foreach(level 0 2)
  add_library(precompiled${level} OBJECT EXCLUDE_FROM_ALL ${CMAKE_CURRENT_BINARY_DIR}/precompiled.cpp)
  target_link_libraries(precompiled${level} PRIVATE leftinv_program)
  target_precompile_headers(precompiled${level} PRIVATE <leftinv/leftinv.hpp>)
  set_target_properties(precompiled${level} PROPERTIES LEFTINV_LEVEL ${level})
endforeach()

function(use_precompiled_header target level)
  set_target_properties(${target} PROPERTIES LEFTINV_LEVEL ${level})
  target_precompile_headers(${target} REUSE_FROM precompiled${level})
endfunction()
