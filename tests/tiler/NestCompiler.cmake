# Writes build-nest.sh, with which the tests compile the tiler's output, and precompiles the headers that the CUDA
# output starts with: they are a third of its time.
set(nest_flags -fPIC -ffp-contract=off -fwrapv -w)
set(shim_flags -std=c++17 -fno-exceptions)
set(runtime_flags "$<TARGET_PROPERTY:nm_tile_runtime,INTERFACE_COMPILE_OPTIONS>")
foreach(isa ${NM_ISAS})
  list(JOIN NM_ISA_FLAGS_${isa} " " flags)
  string(APPEND isa_flags " [${isa}]='-O2 ${flags}'")
endforeach()
configure_file(build-nest.sh.in build-nest.sh.in @ONLY)
file(GENERATE OUTPUT build-nest.sh INPUT ${CMAKE_CURRENT_BINARY_DIR}/build-nest.sh.in)

file(CONFIGURE OUTPUT shim.h CONTENT "#include <nestmark/cuda.cuh>\n")
file(GLOB_RECURSE headers CONFIGURE_DEPENDS shim/* ${PROJECT_SOURCE_DIR}/runtime/nestmark/*)
add_custom_command(OUTPUT shim.h.gch
                   COMMAND ${CMAKE_CXX_COMPILER} ${shim_flags} ${nest_flags} -I${PROJECT_SOURCE_DIR}/runtime
                           -I${CMAKE_CURRENT_SOURCE_DIR}/shim -x c++-header shim.h -o shim.h.gch
                   DEPENDS ${headers} VERBATIM)
add_custom_target(nest_headers DEPENDS shim.h.gch)
