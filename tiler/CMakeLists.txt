file(GLOB stages CONFIGURE_DEPENDS read/*.c analysis/*.c normalise/*.c schedule/*.c patterns/*.c patterns/*/*.c
                                   targets/*.c targets/*/*.c emit/*.c rounding/*.c)
add_library(nm_tiler STATIC job.c tiler.c ${stages})
target_link_libraries(nm_tiler PUBLIC deps::isl nm_error m)

add_executable(nestmark-tile main.c)
target_link_libraries(nestmark-tile PRIVATE nm_tiler)
file(RELATIVE_PATH headers_from_program ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
target_compile_definitions(nestmark-tile PRIVATE NT_VERSION="${PROJECT_VERSION}"
                                                 NT_HEADERS_FROM_PROGRAM="${headers_from_program}")
set_target_properties(nestmark-tile PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
add_dependencies(programs nestmark-tile)

install(TARGETS nestmark-tile)
