# python.package and python.install; and the long test pytorch, whose environment tests/run makes.
function(add_pytest name python)
  add_custom_target(${name})
  add_test(NAME ${name} COMMAND ${python} -m pytest ${ARGN})
  set_property(TEST ${name} PROPERTY WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
  set_property(TEST ${name} PROPERTY ENVIRONMENT
    PYTHONPATH=${PROJECT_SOURCE_DIR}/dsl/python LEFTINV_BUILD=${PROJECT_BINARY_DIR})
endfunction()

add_custom_target(python ALL)
add_pytest(python.package ${LEFTINV_PYTHON} --ignore peers --ignore test_install.py)
add_pytest(python.install ${LEFTINV_PYTHON} test_install.py)
add_pytest(pytorch ${PROJECT_BINARY_DIR}/venv-pytorch/bin/python peers CONFIGURATIONS long)
# Long tests start first.
set_tests_properties(python.install PROPERTIES PROCESSORS 2 COST 200)
set_tests_properties(python.package PROPERTIES COST 180)
set_tests_properties(pytorch PROPERTIES TIMEOUT 7200)
foreach(target python python.package pytorch)
  add_dependencies(${target} python_native)
endforeach()
