add_library(nm_error STATIC error.c)

add_library(nm_telemetry STATIC telemetry.c)
target_link_libraries(nm_telemetry PRIVATE m)

# NVML is opened at run time and needs no header, so its stand-in is tested in a build without CUDA too.
add_library(nm_backends STATIC backend.c lost_time.c cuda/nvml.c cuda/nvml_processes.c cuda/nvml_watch.c
            openmp/backend.c openmp/isa.c openmp/quotas.c openmp/topology.c)
target_link_libraries(nm_backends PUBLIC nm_error nm_telemetry OpenMP::OpenMP_C deps::hwloc m ${CMAKE_DL_LIBS})

if(NESTMARK_HAVE_CUDA)
  target_sources(nm_backends PRIVATE cuda/backend.c cuda/fill.cu cuda/loop_graph.c
                                     cuda/timing.c)
  target_link_libraries(nm_backends PUBLIC CUDA::cudart_static)
endif()
