file(GLOB per_isa CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} */*.c)
file(GLOB on_gpu CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} */*.cu)
list(FILTER per_isa EXCLUDE REGEX "^polyhedral/")
list(FILTER on_gpu EXCLUDE REGEX "^polyhedral/")

# A family's C files are compiled once per instruction set, but for these, which hold no vector code.
set(once ceiling/gemm_problem.c ceiling/latency.c parallel_for/triad_problem.c parallel_for/variants.c reduce/problem.c
         reduce/variants.c stress/allreduce_problem.c stress/problems.c)
list(REMOVE_ITEM per_isa ${once})

add_library(nm_suite STATIC benchmark.c inputs.c registry.c ${once})
nm_add_sources_per_isa(nm_suite nm_suite SOURCES ${per_isa})
if(NESTMARK_HAVE_CUDA)
  target_sources(nm_suite PRIVATE ${on_gpu})
endif()

add_subdirectory(polyhedral)
target_link_libraries(nm_suite PUBLIC nm_suite_poly nm_backends nm_reference m)
