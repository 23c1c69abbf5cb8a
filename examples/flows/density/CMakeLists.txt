# The layers of the flow, compiled once for tables of every width.
add_library(table_flow STATIC EXCLUDE_FROM_ALL any_width.cpp)
target_link_libraries(table_flow PUBLIC example_support)
target_link_libraries(examples.density PRIVATE table_flow)

if(LEFTINV_TESTS)
  use_precompiled_header(table_flow 2)
endif()
