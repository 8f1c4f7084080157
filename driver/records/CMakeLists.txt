string(TOUPPER "${CMAKE_BUILD_TYPE}" type)
set(values "${PROJECT_VERSION}" "@commit@" "${CMAKE_C_COMPILER_ID} ${CMAKE_C_COMPILER_VERSION}"
           "${CMAKE_C_FLAGS} ${CMAKE_C_FLAGS_${type}} ${OpenMP_C_FLAGS}")
if(NESTMARK_HAVE_CUDA)
  list(JOIN CMAKE_CUDA_ARCHITECTURES " " architectures)
  list(APPEND values "${CMAKE_CUDA_COMPILER_ID} ${CMAKE_CUDA_COMPILER_VERSION}"
                     "${CMAKE_CUDA_FLAGS} ${CMAKE_CUDA_FLAGS_${type}}" "${architectures}")
else()
  list(APPEND values " " " " " ")
endif()
list(TRANSFORM values STRIP)
list(TRANSFORM values REPLACE "([\"\\\\])" "\\\\\\1")
list(JOIN values "\", \"" values)

set(source ${CMAKE_CURRENT_BINARY_DIR}/build_info.c)
file(WRITE ${source}.in "#include \"driver/records/build_info.h\"\nconst nm_build_info nm_build = {\"${values}\"};\n")
add_custom_target(build_info_source BYPRODUCTS ${source} VERBATIM
  COMMAND ${CMAKE_COMMAND} -DSOURCE=${PROJECT_SOURCE_DIR} -DTEMPLATE=${source}.in -DOUTPUT=${source}
          -P ${PROJECT_SOURCE_DIR}/cmake/BuildInfo.cmake)

add_library(nm_build_info STATIC ${source})
add_dependencies(nm_build_info build_info_source)

add_library(nm_record_reader STATIC launches.c lookalike.c peaks.c read.c read_json.c read_line.c record.c)
target_link_libraries(nm_record_reader PUBLIC nm_support nm_telemetry PRIVATE deps::jansson OpenMP::OpenMP_C)

add_library(nm_record_file STATIC common_lines.c file.c)
target_link_libraries(nm_record_file PUBLIC nm_support deps::jansson PRIVATE nm_build_info)
