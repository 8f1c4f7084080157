# Each chosen loop nest, the suite's or the user's, becomes poly.<its file's name>.
include(Kernels.cmake)

# Runs the tiler on a nest, and adds its output to the list named `outputs`.
function(nm_tile outputs nest id suffix)
  set(output ${CMAKE_CURRENT_BINARY_DIR}/${id}_${suffix})
  add_custom_command(OUTPUT ${output} COMMAND nestmark-tile ${nest} --prefix ${id} ${ARGN} -o ${output}
                                               --depfile ${output}.d
                     DEPENDS nestmark-tile ${nest} DEPFILE ${output}.d VERBATIM)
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
  set(id_of_${name} ${id})
endforeach()
include(HandVariants.cmake)
file(CONFIGURE OUTPUT nests.h @ONLY
     CONTENT "#define NM_EACH_NEST(X)@rows@\n#define NM_HAND_VARIANTS@hand_rows@\n@hand_declarations@")

add_library(nm_suite_poly STATIC adaptor.c bound.c default_sizes.c hand_variants.c passes.c resolution.c ${hand_objects})
target_link_libraries(nm_suite_poly PUBLIC nm_suite nm_backends nm_error m PRIVATE nm_tile_runtime OpenMP::OpenMP_C)
if(hand_targets)
  add_dependencies(nm_suite_poly ${hand_targets})
endif()
add_subdirectory(peers)
nm_add_sources_per_isa(nm_suite_poly nm_poly_family SOURCES family.c LIBRARIES nm_tile_runtime
                       OPTIONS -I${CMAKE_CURRENT_BINARY_DIR})

# Adds the code of some nests, compiled with any further arguments as options. Options are set on targets and never on
# files: make would otherwise compile a target's every file again whenever one is added.
function(nm_add_nests group nests)
  foreach(nest IN LISTS nests)
    cmake_path(GET nest STEM LAST_ONLY name)
    set(id ${id_of_${name}})
    nm_tile(descriptors ${nest} ${id} descriptor.c --emit descriptor)
    nm_tile(references ${nest} ${id} reference.c --emit reference)
    nm_tile(openmp_code ${nest} ${id} openmp.c --emit variants --target openmp)
    if(NESTMARK_HAVE_CUDA)
      nm_tile(cuda_code ${nest} ${id} cuda.cu --emit variants --target cuda)
    endif()
  endforeach()

  add_library(${group}_references OBJECT ${references})
  target_compile_options(${group}_references PRIVATE -fno-fast-math -ffp-contract=off -Wno-unknown-pragmas
                                                     -Wno-missing-prototypes ${ARGN})
  target_link_libraries(${group}_references PRIVATE nm_tile_runtime OpenMP::OpenMP_C)
  target_sources(nm_suite_poly PRIVATE $<TARGET_OBJECTS:${group}_references>)

  if(NESTMARK_HAVE_CUDA)
    add_library(${group}_cuda OBJECT ${cuda_code})
    target_compile_options(${group}_cuda PRIVATE ${ARGN})
    target_link_libraries(${group}_cuda PRIVATE nm_backends nm_tile_runtime)
    target_sources(nm_suite_poly PRIVATE $<TARGET_OBJECTS:${group}_cuda>)
  endif()

  # The tiler writes a named value out at each use. Where `sqrt` may set errno, the compiler repeats every call, on one
  # lane.
  nm_add_sources_per_isa(nm_suite_poly ${group}_openmp SOURCES ${openmp_code} LIBRARIES nm_tile_runtime
                         OPTIONS -fno-math-errno ${ARGN})
  # A descriptor's rounding analysis must round as the reference does. It copies the source's variables, used or not.
  # Packing a cell's words into one vector would chain their latencies, and take about twice as long.
  nm_add_sources_per_isa(nm_suite_poly ${group}_descriptors SOURCES ${descriptors} LIBRARIES nm_tile_runtime
                         OPTIONS -ffp-contract=off -fno-math-errno -fno-tree-slp-vectorize -w -Wno-psabi)
  # One target makes the code that all instruction sets compile, lest they race to write it.
  add_custom_target(${group}_code DEPENDS ${openmp_code} ${descriptors})
  foreach(isa ${NM_ISAS})
    add_dependencies(${group}_openmp_${isa} ${group}_code)
    add_dependencies(${group}_descriptors_${isa} ${group}_code)
  endforeach()
endfunction()

nm_add_nests(nm_poly_own "${own_nests}")
if(user_nests)
  # Their arithmetic is copied as written, and our warnings are not theirs to meet.
  nm_add_nests(nm_poly_user "${user_nests}" -w)
endif()
