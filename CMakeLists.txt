cmake_minimum_required(VERSION 3.25)
project(nestmark VERSION 0.2.0 LANGUAGES C)

option(NESTMARK_CUDA "Build the CUDA backend where the toolkit is found" ON)
option(NESTMARK_STRICT "Treat compiler warnings as errors" OFF)
option(NESTMARK_TESTS "Build the tests" ON)
set(NESTMARK_DEPS "" CACHE PATH "The folder that cmake/fetch-deps.sh filled")
set(NESTMARK_KERNELS "" CACHE STRING "Further poly.* benchmarks, separated by spaces: all, names in reference/polyhedral, or files")

include(GNUInstallDirs)
include(cmake/Compilers.cmake)
include(cmake/Libraries.cmake)
include(cmake/InstructionSets.cmake)

# What `make bench` needs; the default target adds the tests.
add_custom_target(programs)

foreach(part runtime tiler reference backends suite driver)
  add_subdirectory(${part})
endforeach()
include(cmake/Install.cmake)

if(NESTMARK_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
