# What generated code includes. --cflags finds it beside the program.
add_library(nm_tile_runtime INTERFACE)
target_include_directories(nm_tile_runtime INTERFACE .)
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/include)
file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/nestmark ${PROJECT_BINARY_DIR}/include/nestmark SYMBOLIC)

install(DIRECTORY nestmark TYPE INCLUDE)
