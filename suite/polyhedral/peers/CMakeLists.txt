# The libraries are opened at run time, so the build needs neither them nor their headers.
add_library(nm_poly_peers OBJECT library.c nests.c openblas.c)
target_link_libraries(nm_poly_peers PRIVATE nm_tile_runtime OpenMP::OpenMP_C)
if(NESTMARK_HAVE_CUDA)
  # cuSOLVER's files are numbered one behind the release.
  math(EXPR cusolver_major "${CUDAToolkit_VERSION_MAJOR} - 1")
  target_sources(nm_poly_peers PRIVATE nvidia.c cublas.c cusolver.c cub.cu)
  target_compile_definitions(nm_poly_peers PRIVATE NM_CUBLAS_FILE="libcublas.so.${CUDAToolkit_VERSION_MAJOR}"
                                                   NM_CUSOLVER_FILE="libcusolver.so.${cusolver_major}")
  target_link_libraries(nm_poly_peers PRIVATE nm_cuda_libraries)
endif()
target_sources(nm_suite_poly PRIVATE $<TARGET_OBJECTS:nm_poly_peers>)
target_link_libraries(nm_suite_poly PUBLIC ${CMAKE_DL_LIBS})
