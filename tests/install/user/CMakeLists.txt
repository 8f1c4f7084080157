# The examples, and what else a user's project may do with an installation.
cmake_minimum_required(VERSION 3.25)
project(user LANGUAGES C CXX)

find_package(nestmark 0.2 REQUIRED)
add_compile_options("$<$<COMPILE_LANGUAGE:C,CXX>:-Wall;-Werror>" $<$<COMPILE_LANGUAGE:CUDA>:--Werror=all-warnings>)
add_subdirectory(${EXAMPLES} examples)

nestmark_tile(kernels smooth.c TARGET openmp OPTIONS --schedule tuned)
add_executable(guest guest.cc)
target_link_libraries(guest PRIVATE kernels)

if(CMAKE_CUDA_COMPILER)
  enable_language(CUDA)
  nestmark_tile(smooth smooth.c TARGET cuda)
  add_executable(reuse reuse.cu)
  target_link_libraries(reuse PRIVATE smooth)
endif()
