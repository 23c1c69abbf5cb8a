# flags.NAME: users' compiler flags. These programs share nothing that the other tests precompile.
add_custom_target(flags.fast_math)
add_test(NAME flags.fast_math COMMAND bash ${CMAKE_CURRENT_SOURCE_DIR}/fast_math.sh
  ${PROJECT_SOURCE_DIR} ${LEFTINV_GXX} ${LEFTINV_CLANGXX})

# Nothing is optimised, so that the linker merges every inline function that it can.
add_library(maker OBJECT maker.cpp)
target_link_libraries(maker PUBLIC leftinv::leftinv)
target_compile_options(maker PUBLIC ${leftinv_warnings} PRIVATE ${leftinv_native})
foreach(name user second_maker)
  add_executable(flags.${name} ${name}.cpp)
  target_link_libraries(flags.${name} PRIVATE maker)
  add_test(NAME flags.${name} COMMAND flags.${name})
endforeach()
