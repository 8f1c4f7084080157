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
target_link_libraries(subjects PUBLIC nm_harness nm_tile_runtime deps::cmocka OpenMP::OpenMP_C m)

foreach(name bounds sizes)
  nm_add_test(validation_${name} SOURCES ${name}.c LIBRARIES subjects)
endforeach()
nm_add_test(validation_verdicts SOURCES verdicts.c LIBRARIES subjects nm_reports)
# Spinning threads would starve the tests that run beside these.
set_tests_properties(validation_bounds validation_verdicts PROPERTIES ENVIRONMENT OMP_WAIT_POLICY=passive)
