nm_add_test(tiler_barriers SOURCES test_barriers.c LIBRARIES nm_tiler)
nm_add_test(tiler_benchmarks SOURCES test_benchmarks.c LIBRARIES nm_suite nm_tile_runtime)
nm_add_test(tiler_input SOURCES test_input.c LIBRARIES nm_tiler)
nm_add_test(tiler_memory SOURCES test_memory.c LIBRARIES nm_tiler)
nm_add_test(tiler_regions SOURCES test_regions.c LIBRARIES nm_tiler)
nm_add_test(tiler_schedules SOURCES test_schedules.c LIBRARIES nm_tiler)
add_test(NAME tiler_command COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/command.sh ${PROJECT_BINARY_DIR} ${PROJECT_SOURCE_DIR}
                                    ${CMAKE_C_COMPILER} ${CMAKE_COMMAND})

# These compile the tiler's output as they run; its CUDA, with the shim, as C++.
include(CheckLanguage)
check_language(CXX)
if(CMAKE_CXX_COMPILER)
  include(NestCompiler.cmake)
  add_library(nest STATIC nest.c nest_compare.c)
  add_dependencies(nest nest_headers)
  target_link_libraries(nest PUBLIC nm_tiler nm_tile_runtime nm_backends deps::cmocka ${CMAKE_DL_LIBS})
  target_compile_definitions(nest PUBLIC SOURCE_FOLDER="${PROJECT_SOURCE_DIR}"
                                  PRIVATE BUILD_SCRIPT="${CMAKE_CURRENT_BINARY_DIR}/build-nest.sh")
  add_test(NAME tiler_all_patterns COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/all_patterns.sh
                                           ${CMAKE_CURRENT_BINARY_DIR}/build-nest.sh ${PROJECT_SOURCE_DIR})
  nm_add_test(tiler_batches SOURCES test_batches.c LIBRARIES nest)
  nm_add_test(tiler_contraction SOURCES test_contraction.c LIBRARIES nest)
  nm_add_test(tiler_grid SOURCES test_grid.c LIBRARIES nest)
  nm_add_test(tiler_if_conversion SOURCES test_if_conversion.c LIBRARIES nest)
  nm_add_test(tiler_literals SOURCES test_literals.c LIBRARIES nest)
  nm_add_test(tiler_names SOURCES test_names.c LIBRARIES nest)
  set(preprocess "'${CMAKE_C_COMPILER}' ${OpenMP_C_FLAGS} -D_GNU_SOURCE '-I${PROJECT_SOURCE_DIR}/runtime' -dM -E")
  target_compile_definitions(test_tiler_names
                             PRIVATE "MACROS_COMMAND=\"${preprocess} '${CMAKE_CURRENT_SOURCE_DIR}/headers.h'\"")
  nm_add_test(tiler_nests SOURCES test_nests.c LIBRARIES nest)
  nm_add_test(tiler_maps SOURCES test_maps.c LIBRARIES nest)
  nm_add_test(tiler_pairs SOURCES test_pairs.c LIBRARIES nest)
  nm_add_test(tiler_patterns SOURCES test_patterns.c grammar.c LIBRARIES nest)
  nm_add_test(tiler_real_c SOURCES test_real_c.c LIBRARIES nest)
  add_test(NAME tiler_programs COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/programs.sh $<TARGET_FILE:nestmark-tile>
                                       ${PROJECT_SOURCE_DIR} ${CMAKE_C_COMPILER} ${CMAKE_CXX_COMPILER})
  nm_add_test(tiler_random SOURCES test_random.c LIBRARIES nest)
  nm_add_test(tiler_temporaries SOURCES test_temporaries.c LIBRARIES nest)
  nm_add_test(tiler_stencil SOURCES stencil.c LIBRARIES nest)
  nm_add_test(tiler_matvec SOURCES test_matvec.c LIBRARIES nest)
  nm_add_test(tiler_wavefront SOURCES test_wavefront.c LIBRARIES nest)
  nm_add_test(tiler_recurrence SOURCES test_recurrence.c LIBRARIES nest)
  nm_add_test(tiler_magnitudes SOURCES test_magnitudes.c LIBRARIES nest)
  nm_add_test(tiler_scratch SOURCES test_scratch.c LIBRARIES nest nm_suite)
  set_tests_properties(tiler_magnitudes tiler_scratch PROPERTIES ENVIRONMENT OMP_WAIT_POLICY=passive)
  set_tests_properties(tiler_nests PROPERTIES COST 100) # the longest starts first
  # Spinning threads would starve the tests that run beside these.
  set_tests_properties(tiler_contraction tiler_grid tiler_nests tiler_random tiler_stencil tiler_matvec tiler_wavefront
                       tiler_recurrence tiler_if_conversion tiler_literals tiler_names tiler_patterns
                       tiler_real_c tiler_programs tiler_maps tiler_pairs tiler_temporaries tiler_batches
                       PROPERTIES ENVIRONMENT "OMP_NUM_THREADS=3;OMP_WAIT_POLICY=passive")
else()
  add_test(NAME tiler_output_needs_a_cxx_compiler COMMAND sh -c "exit ${NM_SKIP_CODE}")
  set_tests_properties(tiler_output_needs_a_cxx_compiler PROPERTIES SKIP_RETURN_CODE ${NM_SKIP_CODE})
endif()
