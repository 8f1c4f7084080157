add_library(nm_support STATIC support/files.c support/groups.c support/memory.c support/names.c support/pool.c
                              support/process.c support/sha256.c support/signals.c support/statistics.c support/text.c)
target_link_libraries(nm_support PUBLIC nm_error m PRIVATE deps::jansson)

add_subdirectory(records)
add_subdirectory(reports)

add_library(nm_harness STATIC
  planning/hardware.c planning/launcher.c planning/plan.c planning/problem.c planning/request.c planning/sizes.c
  validating/buffer.c validating/compare.c validating/inject.c validating/placement.c validating/saved.c
  validating/stack.c validating/workload.c
  measuring/baton.c measuring/companion.c measuring/load.c measuring/measure.c measuring/progress.c measuring/sampling.c measuring/supervisor.c
  measuring/trial.c measuring/worker.c records/row_line.c records/run_line.c records/writer.c)
target_link_libraries(nm_harness PUBLIC nm_suite nm_support nm_record_file nm_record_reader PRIVATE OpenMP::OpenMP_C)

add_subdirectory(fleet)
add_subdirectory(fabric)

add_library(nm_commands OBJECT main.c commands/accept.c commands/alternation.c commands/baseline.c commands/check.c
            commands/command.c commands/compare.c commands/fabric.c commands/judging.c commands/list.c commands/plot.c
            commands/reading.c commands/report.c
            commands/run.c commands/screened.c commands/topo.c)
target_link_libraries(nm_commands PUBLIC nm_support nm_build_info nm_harness nm_reports nm_fleet nm_fabric)

add_executable(nestmark)
target_link_libraries(nestmark PRIVATE nm_commands)
set_target_properties(nestmark PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
file(RELATIVE_PATH deps_from_program ${PROJECT_BINARY_DIR} ${PROJECT_SOURCE_DIR}/.deps)
target_compile_definitions(nm_commands PRIVATE NM_DEPS_FROM_PROGRAM="${deps_from_program}"
                                               NM_BUNDLE_FROM_PROGRAM="${NM_BUNDLE_FROM_PROGRAM}")
add_dependencies(programs nestmark)
install(TARGETS nestmark)
