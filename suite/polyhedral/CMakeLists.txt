# Each chosen loop nest, the suite's or the user's, becomes poly.<its file's name>.
include(Kernels.cmake)

# Runs the tiler on a nest, and adds its output to the list named `outputs`.
function(nm_tile outputs nest id suffix)
  set(output ${CMAKE_CURRENT_BINARY_DIR}/${id}_${suffix})
  add_custom_command(OUTPUT ${output} COMMAND nestmark-tile ${nest} --prefix ${id} ${ARGN} -o ${output}
                                               --depfile ${output}.d
                     DEPENDS nestmark-tile ${nest} DEPFILE ${output}.d VERBATIM)
  if(nest IN_LIST user_nests)
    # Their arithmetic is copied as written, and our warnings are not theirs to meet.
    set_source_files_properties(${output} PROPERTIES COMPILE_OPTIONS -w)
  endif()
  set(${outputs} ${${outputs}} ${output} PARENT_SCOPE)
endfunction()

foreach(nest ${own_nests} ${user_nests})
  cmake_path(GET nest STEM LAST_ONLY name)
  string(MAKE_C_IDENTIFIER "poly_${name}" id)
  if(id IN_LIST ids)
    message(FATAL_ERROR "KERNELS: there is a poly.${name} already; rename ${nest}")
  endif()
  list(APPEND ids ${id})
  set(own false)
  if(nest IN_LIST own_nests)
    set(own true)
  endif()
  string(APPEND rows " X(${id}, \"poly.${name}\", ${own})")
  set(source_of_${name} ${nest})
  nm_tile(descriptors ${nest} ${id} descriptor.c --emit descriptor)
  nm_tile(references ${nest} ${id} reference.c --emit reference)
  nm_tile(openmp_code ${nest} ${id} openmp.c --emit variants --target openmp)
  if(NESTMARK_HAVE_CUDA)
    nm_tile(cuda_code ${nest} ${id} cuda.cu --emit variants --target cuda)
  endif()
endforeach()
include(HandVariants.cmake)
file(CONFIGURE OUTPUT nests.h @ONLY
     CONTENT "#define NM_EACH_NEST(X)@rows@\n#define NM_HAND_VARIANTS@hand_rows@\n@hand_declarations@")

add_library(nm_poly_references OBJECT ${references})
target_compile_options(nm_poly_references PRIVATE -fno-fast-math -ffp-contract=off -Wno-unknown-pragmas
                                                  -Wno-missing-prototypes)
target_link_libraries(nm_poly_references PRIVATE nm_tile_runtime OpenMP::OpenMP_C)

add_library(nm_suite_poly STATIC adaptor.c bound.c default_sizes.c hand_variants.c passes.c resolution.c ${cuda_code}
                                 ${hand_objects} $<TARGET_OBJECTS:nm_poly_references>)
target_link_libraries(nm_suite_poly PUBLIC nm_suite nm_backends nm_error m PRIVATE nm_tile_runtime OpenMP::OpenMP_C)
if(hand_targets)
  add_dependencies(nm_suite_poly ${hand_targets})
endif()
add_subdirectory(peers)

# One target makes the code that all instruction sets compile, lest they race to write it.
add_custom_target(nm_poly_openmp_code DEPENDS ${openmp_code} ${descriptors})
# A descriptor's rounding analysis must round as the reference does. It copies the source's variables, used or not.
set_source_files_properties(${descriptors} PROPERTIES COMPILE_OPTIONS "-ffp-contract=off;-fno-math-errno;-w;-Wno-psabi")
# The tiler writes a named value out at each use. Where `sqrt` may set errno, the compiler repeats every call, on one lane.
nm_add_sources_per_isa(nm_suite_poly nm_suite_poly SOURCES family.c ${openmp_code} ${descriptors} LIBRARIES nm_tile_runtime
                       OPTIONS -I${CMAKE_CURRENT_BINARY_DIR} -fno-math-errno)
foreach(isa ${NM_ISAS})
  add_dependencies(nm_suite_poly_${isa} nm_poly_openmp_code)
endforeach()
