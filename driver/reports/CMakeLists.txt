# Everything that comes after the record.

# embedded.h declares these. Editing one runs CMake again.
file(GLOB scripts CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/plots/*.gp)
set(arrays "#include \"driver/reports/embedded.h\"\n")
foreach(file ${CMAKE_CURRENT_SOURCE_DIR}/formats/page.css ${scripts})
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${file})
  cmake_path(GET file FILENAME name)
  string(MAKE_C_IDENTIFIER ${name} name)
  file(READ ${file} bytes HEX)
  string(REGEX REPLACE "(..)" "0x\\1," bytes ${bytes})
  string(APPEND arrays "const unsigned char nm_embedded_${name}[] = {${bytes}0};\n")
endforeach()
file(CONFIGURE OUTPUT embedded.c CONTENT "${arrays}")

add_library(nm_results STATIC network/planes.c estimates.c numbers.c provenance.c results.c selection.c)
target_link_libraries(nm_results PUBLIC nm_record_reader PRIVATE OpenMP::OpenMP_C)

# published/published.h declares the table. One's own runs go to results/runs, and are not published.
file(GLOB machines LIST_DIRECTORIES true ${PROJECT_SOURCE_DIR}/results/*)
list(FILTER machines EXCLUDE REGEX "/runs$")
list(TRANSFORM machines APPEND /*.jsonl)
file(GLOB records CONFIGURE_DEPENDS ${machines} ${PROJECT_SOURCE_DIR}/results/*.jsonl)
add_executable(tabulate published/tabulate.c)
target_link_libraries(tabulate PRIVATE nm_results)
add_custom_command(OUTPUT published_ceilings.c COMMAND tabulate published_ceilings.c ${records} DEPENDS tabulate ${records}
                   VERBATIM)

add_library(nm_reports STATIC
  answers.c compose.c machines.c summary.c verdict.c published/published.c
  compare/junit.c compare/match.c compare/noise.c compare/pairs.c compare/write.c
  formats/csv.c formats/document.c formats/html.c formats/latex.c formats/markdown.c formats/table.c formats/text.c
  network/plots.c network/section.c network/tables.c
  plots/bars.c plots/gnuplot.c plots/plots.c plots/roofline.c plots/shapes.c plots/sketch.c plots/sweep.c
  tables/benchmark.c tables/cells.c tables/columns.c tables/csv.c tables/digest.c tables/excerpt.c tables/latency.c tables/portability.c
  ${CMAKE_CURRENT_BINARY_DIR}/embedded.c ${CMAKE_CURRENT_BINARY_DIR}/published_ceilings.c)
target_link_libraries(nm_reports PUBLIC nm_results PRIVATE OpenMP::OpenMP_C)

add_custom_target(results VERBATIM COMMAND ${CMAKE_COMMAND} -DNESTMARK=$<TARGET_FILE:nestmark>
                  -DRESULTS=${PROJECT_SOURCE_DIR}/results -P ${PROJECT_SOURCE_DIR}/cmake/Results.cmake)
