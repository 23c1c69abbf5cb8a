# A user's project. ROUTE says how it gets leftinv, from the folder SOURCE if it is not installed.
cmake_minimum_required(VERSION 3.25)
project(consumer LANGUAGES CXX)
enable_testing()

if(ROUTE STREQUAL "package")
  find_package(leftinv ${VERSION} REQUIRED COMPONENTS gzip png OPTIONAL_COMPONENTS absent)
elseif(ROUTE STREQUAL "git")
  include(FetchContent)
  FetchContent_Declare(leftinv GIT_REPOSITORY file://${SOURCE} GIT_TAG main)
  FetchContent_MakeAvailable(leftinv)
else()
  add_subdirectory(${SOURCE} leftinv)
endif()

# SUPPORT is the examples' command line and drawing, compiled already.
add_executable(manifold manifold.cpp)
target_include_directories(manifold PRIVATE .)
target_link_libraries(manifold PRIVATE ${SUPPORT} leftinv::leftinv leftinv::gzip leftinv::png)

add_executable(with_nothing_to_link main_job.cpp)
target_link_libraries(with_nothing_to_link PRIVATE leftinv::headers)
target_compile_options(with_nothing_to_link PRIVATE -O0)
