add_library(report_fixtures STATIC fixtures.c)
target_link_libraries(report_fixtures PUBLIC nm_reports deps::cmocka deps::jansson)

foreach(name reader figures results formats plots comparison answers)
  nm_add_test(reports_${name} SOURCES ${name}.c LIBRARIES report_fixtures)
endforeach()

add_test(NAME reports_commands COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/commands.sh $<TARGET_FILE:nestmark>)
add_test(NAME results_are_fresh COMMAND ${CMAKE_COMMAND} -DNESTMARK=$<TARGET_FILE:nestmark>
         -DRESULTS=${PROJECT_SOURCE_DIR}/results -DCHECK=ON -P ${PROJECT_SOURCE_DIR}/cmake/Results.cmake)
