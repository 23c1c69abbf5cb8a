# What leftinv depends on. The source tree and the installed package both read this file, so an
# optional part exists wherever its library does, whatever the machine that made the package had.

set(leftinv_packages Boost Eigen3 nlohmann_json xsimd xtensor)
set(leftinv_oldest_versions 1.74 3.4 3.11 8.1 0.24)
set(leftinv_dependencies Boost::headers Eigen3::Eigen nlohmann_json::nlohmann_json xsimd xtensor)
set(leftinv_parts gzip png mpi)

# Sets `result` to a complaint about each package found that is too old. A version given to
# find_package would not do: Eigen, xsimd and xtensor would then refuse their later releases.
function(leftinv_check_versions result)
  set(complaints "")
  foreach(package oldest IN ZIP_LISTS leftinv_packages leftinv_oldest_versions)
    if(${package}_VERSION AND ${package}_VERSION VERSION_LESS oldest)
      string(APPEND complaints "leftinv needs ${package} ${oldest} or later, found "
        "${${package}_VERSION} in ${${package}_DIR}. Set ${package}_DIR to a newer one.\n")
    endif()
  endforeach()
  set(${result} "${complaints}" PARENT_SCOPE)
endfunction()

# Defines leftinv::<part> if its library is found. Further arguments go to add_library.
function(leftinv_add_part part)
  if(TARGET leftinv::${part})
    return()
  elseif(part STREQUAL "gzip")
    find_package(ZLIB QUIET)
    set(library ZLIB::ZLIB)
  elseif(part STREQUAL "png")
    find_package(PNG QUIET)
    set(library PNG::PNG)
  elseif(part STREQUAL "mpi")
    find_package(MPI QUIET COMPONENTS CXX)
    set(library MPI::MPI_CXX)
  else()
    return()
  endif()
  if(TARGET ${library})
    add_library(leftinv::${part} INTERFACE IMPORTED ${ARGN})
    target_link_libraries(leftinv::${part} INTERFACE leftinv::leftinv ${library})
  endif()
endfunction()
