nm_add_test(fuzz SOURCES main.c mistakes.c nests.c records.c typed.c
                         "$<FILTER:$<TARGET_OBJECTS:nm_commands>,EXCLUDE,/main[.]c[.]o$>"
                 LIBRARIES nm_fleet nm_fabric nm_tiler report_fixtures OpenMP::OpenMP_C)
target_compile_definitions(test_fuzz PRIVATE SEED_FOLDER="${CMAKE_CURRENT_SOURCE_DIR}/seeds")
