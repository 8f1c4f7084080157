# A project that uses an installed nestmark:
#
#   cmake -S examples -B build-examples -DCMAKE_PREFIX_PATH=/opt/nestmark && cmake --build build-examples
cmake_minimum_required(VERSION 3.25)
project(nestmark_examples LANGUAGES C)

find_package(nestmark REQUIRED)

nestmark_tile(distances distances.c TARGET openmp)
add_executable(nearest nearest.c)
target_link_libraries(nearest PRIVATE distances)

add_executable(integral integral.c)
target_link_libraries(integral PRIVATE nestmark::runtime)

# The same two programs for the GPU.
include(CheckLanguage)
check_language(CUDA)
if(CMAKE_CUDA_COMPILER)
  enable_language(CUDA)
  find_package(CUDAToolkit REQUIRED)

  nestmark_tile(distances_cuda distances.c TARGET cuda)
  add_executable(nearest_cuda nearest.c)
  target_compile_definitions(nearest_cuda PRIVATE ON_GPU)
  target_link_libraries(nearest_cuda PRIVATE distances_cuda CUDA::cudart_static)

  configure_file(integral.c integral.cu COPYONLY)
  add_executable(integral_cuda ${CMAKE_CURRENT_BINARY_DIR}/integral.cu)
  target_compile_definitions(integral_cuda PRIVATE ON_GPU)
  target_include_directories(integral_cuda PRIVATE .)
  target_link_libraries(integral_cuda PRIVATE nestmark::runtime)
endif()
