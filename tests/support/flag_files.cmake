# Response files (`g++ @FILE`) for the scripts that call a compiler themselves.

function(write_flag_file path)
  list(TRANSFORM ARGN REPLACE "([\" ])" "\\\\\\1")
  list(JOIN ARGN "\n" text)
  # Unlike WRITE, this leaves an unchanged file alone, which a compiler may be reading.
  file(CONFIGURE OUTPUT ${path} CONTENT "${text}\n" @ONLY)
endfunction()

function(system_include_flags result)
  foreach(target IN LISTS ARGN)
    get_target_property(own ${target} INTERFACE_INCLUDE_DIRECTORIES)
    list(APPEND directories ${own})
  endforeach()
  # Naming a default directory again would break the standard library's #include_next.
  list(REMOVE_ITEM directories ${CMAKE_CXX_IMPLICIT_INCLUDE_DIRECTORIES})
  list(TRANSFORM directories PREPEND -isystem)
  set(${result} ${directories} PARENT_SCOPE)
endfunction()

set(dsl_flags ${PROJECT_BINARY_DIR}/dsl.flags)
set(library_flags ${PROJECT_BINARY_DIR}/library.flags)
set(compiled_flags ${PROJECT_BINARY_DIR}/compiled.flags)
set(lint_flags ${PROJECT_BINARY_DIR}/lint.flags)

block()
  system_include_flags(hana Boost::headers)
  system_include_flags(dependencies ${leftinv_dependencies} PNG::PNG ZLIB::ZLIB doctest::doctest
    MPI::MPI_CXX)
  set(language -std=c++20 -I${PROJECT_SOURCE_DIR}/dsl)
  set(library ${language} -I${PROJECT_SOURCE_DIR}/include ${dependencies})
  list(TRANSFORM definitions PREPEND -D)

  write_flag_file(${dsl_flags} ${language} ${hana})
  write_flag_file(${library_flags} ${library})
  write_flag_file(${compiled_flags} ${library} -DLEFTINV_COMPILED)
  write_flag_file(${lint_flags} ${library} ${definitions} ${leftinv_native}
    -I${PROJECT_SOURCE_DIR}/tests -I${PROJECT_SOURCE_DIR}/examples)
endblock()
