# flags.NAME: users' compiler flags. These programs share nothing that the other tests precompile.
add_custom_target(flags.fast_math)
add_test(NAME flags.fast_math COMMAND bash ${CMAKE_CURRENT_SOURCE_DIR}/fast_math.sh
  ${PROJECT_SOURCE_DIR} ${LEFTINV_GXX} ${LEFTINV_CLANGXX})

if(TARGET leftinv_avx2)
  add_custom_target(flags.one_set_each DEPENDS leftinv_runtime)
  add_test(NAME flags.one_set_each COMMAND bash ${CMAKE_CURRENT_SOURCE_DIR}/one_set_each.sh
    $<TARGET_OBJECTS:leftinv_avx2> $<TARGET_OBJECTS:leftinv_avx512> COMMAND_EXPAND_LISTS)
endif()

# Little is optimised, so that the linker merges every inline function that it can.
add_library(maker OBJECT maker.cpp)
target_link_libraries(maker PUBLIC leftinv::leftinv)
target_compile_options(maker PUBLIC ${leftinv_warnings} PRIVATE ${leftinv_native})
add_executable(flags.user user.cpp)
add_executable(flags.fast_user user.cpp)
add_executable(flags.second_maker second_maker.cpp)
target_compile_options(flags.fast_user PRIVATE -ffast-math)
# Only optimised files compile loops.
foreach(target maker flags.second_maker)
  target_compile_options(${target} PRIVATE -Og)
endforeach()
foreach(name user fast_user second_maker)
  target_link_libraries(flags.${name} PRIVATE maker)
  add_test(NAME flags.${name} COMMAND flags.${name})
endforeach()
