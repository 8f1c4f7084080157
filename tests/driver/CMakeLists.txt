foreach(name checksums paging parsing statistics machine planning comparing referring supervising)
  nm_add_test(driver_${name} SOURCES ${name}.c LIBRARIES nm_harness deps::jansson)
endforeach()
target_link_options(test_driver_paging PRIVATE LINKER:--wrap=nm_huge_page_bytes,--wrap=madvise)
nm_add_test(driver_disturbing SOURCES disturbing.c LIBRARIES nm_harness report_fixtures)

# nm_add_script(NAME SCRIPT argument...): a script that is given the program first. They run one at a time, since each
# binds threads to every core.
function(nm_add_script name script)
  add_test(NAME ${name} COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/${script} $<TARGET_FILE:nestmark> ${ARGN})
  set_tests_properties(${name} PROPERTIES SKIP_RETURN_CODE ${NM_SKIP_CODE} RUN_SERIAL ON)
endfunction()

nm_add_script(run_command run_command.sh)
foreach(backend openmp cuda)
  nm_add_script(awkward_sizes_${backend} awkward_sizes.sh ${backend})
  nm_add_script(injection_${backend} injection.sh ${backend})
endforeach()
nm_add_script(beyond_32_bits_cuda beyond_32_bits.sh cuda)
add_executable(validate_once validate_once.c)
target_link_libraries(validate_once PRIVATE nm_harness)
nm_add_script(sanitizers_cuda sanitizers.sh cuda $<TARGET_FILE:validate_once>)
set_tests_properties(driver_supervising PROPERTIES RUN_SERIAL ON)
