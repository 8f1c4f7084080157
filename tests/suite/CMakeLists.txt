# One program for both backends, since it carries all the kernels.
add_executable(test_suite main.c parallel_for.c reduce.c reshuffle.c links.c peers.c nesting.c)
if(NESTMARK_HAVE_CUDA)
  target_sources(test_suite PRIVATE loop_graph.c)
endif()
nm_add_sources_per_isa(test_suite test_logs SOURCES vector_log.c)
target_link_libraries(test_suite PRIVATE nm_harness nm_tile_runtime deps::cmocka)
target_compile_definitions(test_suite PRIVATE NM_SKIP_CODE=${NM_SKIP_CODE})

foreach(backend openmp cuda)
  add_test(NAME suite_${backend} COMMAND test_suite ${backend})
  set_tests_properties(suite_${backend} PROPERTIES SKIP_RETURN_CODE ${NM_SKIP_CODE} RUN_SERIAL ON)
endforeach()
