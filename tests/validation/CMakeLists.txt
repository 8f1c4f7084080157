# Each nest gives a descriptor and a reference, as for a benchmark, and a rival: the same source, which the compiler may
# reorder and vectorise as it likes.
file(GLOB nests CONFIGURE_DEPENDS nests/*.c)
foreach(nest ${nests})
  cmake_path(GET nest STEM name)
  string(MAKE_C_IDENTIFIER ${name} id)
  nm_tile(as_written ${nest} ${id} descriptor.c --emit descriptor)
  nm_tile(as_written ${nest} ${id} reference.c --emit reference)
  nm_tile(rivals ${nest} ${id}_rival reference.c --emit reference)
endforeach()
set_source_files_properties(${as_written} PROPERTIES COMPILE_OPTIONS "-ffp-contract=off;-w;-Wno-psabi")
set_source_files_properties(${rivals} PROPERTIES COMPILE_OPTIONS "-O3;-ffast-math;-w")

add_library(subjects STATIC subject.c ${as_written} ${rivals})
target_link_libraries(subjects PUBLIC nm_harness nm_reports nm_tile_runtime deps::cmocka OpenMP::OpenMP_C m)

foreach(name bounds sizes)
  nm_add_test(validation_${name} SOURCES ${name}.c LIBRARIES subjects)
endforeach()
nm_add_test(validation_verdicts SOURCES verdicts.c LIBRARIES subjects)
# Spinning threads would starve the tests that run beside these.
set_tests_properties(validation_bounds validation_verdicts PROPERTIES ENVIRONMENT OMP_WAIT_POLICY=passive)

# The files in variants/, compiled as the suite compiles a user's.
set(source_of_scale ${CMAKE_CURRENT_SOURCE_DIR}/variants/scale.c)
file(GLOB hand_files CONFIGURE_DEPENDS variants/scale.*.c)
if(NESTMARK_HAVE_CUDA)
  file(GLOB hand_files CONFIGURE_DEPENDS variants/scale.*.c variants/scale.*.cu)
endif()
include(${PROJECT_SOURCE_DIR}/suite/polyhedral/HandVariants.cmake)
file(CONFIGURE OUTPUT hand_rows.h CONTENT "#define NM_HAND_VARIANTS@hand_rows@\n@hand_declarations@" @ONLY)
nm_tile(scale ${source_of_scale} scale descriptor.c --emit descriptor)
nm_tile(scale ${source_of_scale} scale reference.c --emit reference)
set_source_files_properties(${scale} PROPERTIES COMPILE_OPTIONS "-ffp-contract=off;-w;-Wno-psabi")
nm_add_test(validation_hand_variants SOURCES hand_variants.c ${scale} ${hand_objects} LIBRARIES subjects)
target_include_directories(test_validation_hand_variants PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
add_dependencies(test_validation_hand_variants ${hand_targets})

add_test(NAME validation_kernels COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/kernels.sh ${CMAKE_COMMAND} ${PROJECT_SOURCE_DIR})
add_test(NAME validation_rebuilds COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/rebuilds.sh ${CMAKE_COMMAND} ${PROJECT_SOURCE_DIR}
         "-DCMAKE_PREFIX_PATH=${CMAKE_PREFIX_PATH}" -DCMAKE_C_COMPILER=${CMAKE_C_COMPILER})
