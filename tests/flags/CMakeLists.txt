# flags.NAME: users' compiler flags. These programs share nothing that the other tests precompile.
add_custom_target(flags.fast_math)
add_test(NAME flags.fast_math COMMAND bash ${CMAKE_CURRENT_SOURCE_DIR}/fast_math.sh
  ${PROJECT_SOURCE_DIR} ${LEFTINV_GXX} ${LEFTINV_CLANGXX})

# The maker is linked first, so that its inline functions win.
add_executable(flags.mixed maker.cpp user.cpp)
target_link_libraries(flags.mixed PRIVATE leftinv::leftinv)
target_compile_options(flags.mixed PRIVATE ${leftinv_warnings})
set_source_files_properties(maker.cpp PROPERTIES COMPILE_OPTIONS "-O0;${leftinv_native}")
set_source_files_properties(user.cpp PROPERTIES COMPILE_OPTIONS -O1)
add_test(NAME flags.mixed COMMAND flags.mixed)
