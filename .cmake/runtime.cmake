# The compiled runtime. It is built from its sources inside the user's project, also when leftinv is
# installed, so the package suits any compiler and processor.

# Makes the interface `target` link to it. `headers` is the target without it.
function(leftinv_link_runtime target headers sources)
  if(NOT TARGET leftinv_runtime)
    leftinv_add_runtime(${headers} "${sources}")
  endif()
  set_property(TARGET ${target} APPEND PROPERTY
    INTERFACE_LINK_LIBRARIES $<BUILD_INTERFACE:leftinv_runtime>)
endfunction()

function(leftinv_add_runtime headers sources)
  set(units choice files networks primitives safetensors sampling training)
  list(TRANSFORM units REPLACE ".+" "${sources}/\\0.cpp")
  add_library(leftinv_runtime STATIC EXCLUDE_FROM_ALL ${units})
  leftinv_set_runtime_flags(leftinv_runtime ${headers})
  target_compile_definitions(leftinv_runtime INTERFACE LEFTINV_COMPILED)

  # Each also turns off the wider sets, which the project's own flags may have turned on.
  if(CMAKE_SYSTEM_PROCESSOR MATCHES "^(aarch64|arm|ARM)" OR CMAKE_OSX_ARCHITECTURES STREQUAL "arm64")
    set(sets neon)
  else()
    set(sets sse2 avx2 avx512)
    set(sse2_flags -march=x86-64 -mno-avx)
    set(avx2_flags -mavx2 -mfma -mbmi -mbmi2 -mf16c -mno-avx512f)
    set(avx512_flags -mavx512f -mavx512cd -mavx512dq -mavx512bw -mavx512vl -mfma -mbmi -mbmi2)
  endif()
  foreach(set IN LISTS sets)
    add_library(leftinv_${set} OBJECT EXCLUDE_FROM_ALL "${sources}/loops.cpp")
    if(NOT set STREQUAL "avx512")
      target_sources(leftinv_${set} PRIVATE "${sources}/factorisations.cpp")
    endif()
    leftinv_set_runtime_flags(leftinv_${set} ${headers} ${${set}_flags})
    target_sources(leftinv_runtime PRIVATE $<TARGET_OBJECTS:leftinv_${set}>)
  endforeach()
endfunction()

# These follow the project's flags, so the runtime is fast in a debug build and exact under fast math.
# Inlining is also what keeps the standard library's functions out of the objects of the wider sets.
function(leftinv_set_runtime_flags target headers)
  target_link_libraries(${target} PRIVATE ${headers})
  target_compile_definitions(${target} PRIVATE LEFTINV_COMPILED LEFTINV_RUNTIME_SOURCE)
  target_compile_options(${target} PRIVATE ${ARGN} -O2 -fno-fast-math -fno-semantic-interposition
    $<$<NOT:$<BOOL:${LEFTINV_TESTS}>>:-w>
    $<$<CXX_COMPILER_ID:GNU>:--param=ggc-min-heapsize=500000>)
  set_target_properties(${target} PROPERTIES POSITION_INDEPENDENT_CODE ON UNITY_BUILD OFF
    CXX_SCAN_FOR_MODULES OFF CXX_CLANG_TIDY "")
endfunction()

# The C interface, as the shared library libleftinv. It is built only for those who link to it.
function(leftinv_add_c_library runtime include)
  set(units evaluation gradients inference models training)
  list(TRANSFORM units REPLACE ".+" "${include}/leftinv/c_interface/\\0.cpp")
  add_library(leftinv_c SHARED ${units})
  add_library(leftinv::c ALIAS leftinv_c)
  leftinv_set_runtime_flags(leftinv_c ${runtime})
  target_include_directories(leftinv_c INTERFACE $<BUILD_INTERFACE:${include}>)
  set_target_properties(leftinv_c PROPERTIES OUTPUT_NAME leftinv EXCLUDE_FROM_ALL ON)
  # It exports only the C names, so that it can share a process with any other copy of leftinv.
  if(APPLE)
    target_link_options(leftinv_c PRIVATE "LINKER:-exported_symbol,_leftinv_*")
  else()
    target_link_options(leftinv_c PRIVATE
      "LINKER:--version-script=${include}/leftinv/c_interface/exports.map")
  endif()
endfunction()
