add_library(nm_error STATIC error.c)

add_library(nm_telemetry STATIC telemetry.c)
target_link_libraries(nm_telemetry PRIVATE m)

# NVML is opened at run time and needs no header, so its stand-in is tested in a build without CUDA too.
add_library(nm_backends STATIC backend.c host.c library.c lost_time.c system_files.c
            cuda/nvml.c cuda/nvml_links.c cuda/nvml_processes.c cuda/nvml_watch.c
            openmp/backend.c openmp/isa.c openmp/quotas.c openmp/topology.c)
target_link_libraries(nm_backends PUBLIC nm_error nm_telemetry OpenMP::OpenMP_C deps::hwloc m ${CMAKE_DL_LIBS})

if(NESTMARK_HAVE_CUDA)
  # For code that opens NVIDIA's libraries at run time.
  add_library(nm_cuda_libraries INTERFACE)
  target_compile_definitions(nm_cuda_libraries INTERFACE NM_CUDA_RELEASE="${CUDAToolkit_VERSION_MAJOR}"
                                                         NM_CUDA_LIBRARIES="${CUDAToolkit_LIBRARY_DIR}")
  target_sources(nm_backends PRIVATE cuda/backend.c cuda/cublaslt.c cuda/fill.cu cuda/loop_graph.c cuda/nccl.c
                                     cuda/timing.c)
  target_link_libraries(nm_backends PUBLIC CUDA::cudart_static PRIVATE nm_cuda_libraries)
endif()
