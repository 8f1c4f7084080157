# Compiles each of hand_files, NAME.VARIANT.c or .cu, into an object that exports only its entry point: copies of one
# file may then share the names of their kernels and templates. Sets hand_objects and hand_targets, and for nests.h
# hand_rows and hand_declarations.

set(taken_names plain tiled tiled-full-grid tiled-all-barriers tuned reference openblas cublas cusolver cub)
file(STRINGS ${CMAKE_CURRENT_LIST_DIR}/hand_variants.h most_variants REGEX "NM_MAX_HAND_VARIANTS =")
string(REGEX MATCH "[0-9]+" most_variants "${most_variants}")

# With clang, CMAKE_LINKER is LLVM's, whose older releases lack --force-group-allocation.
execute_process(COMMAND ${CMAKE_C_COMPILER} -print-prog-name=ld.bfd OUTPUT_VARIABLE NM_GNU_LINKER
                OUTPUT_STRIP_TRAILING_WHITESPACE)

# Adds the caller's `file` for one instruction set, or for cuda.
macro(nm_add_hand_variant built_for suffix)
  list(LENGTH hand_targets number)
  cmake_path(GET CMAKE_CURRENT_SOURCE_DIR FILENAME owner)
  set(id ${owner}_variant${number}_${built_for})
  set(caller "")
  nm_tile(caller ${source_of_${name}} ${id} caller.${suffix} --emit reference --variant ${file})
  add_library(${id} OBJECT ${caller})
  set_property(TARGET ${id} PROPERTY COMPILE_OPTIONS ${ARGN}) # our warnings are not theirs to meet
  if("${source_of_${name}}" IN_LIST user_nests)
    target_compile_options(${id} PRIVATE -w)
  endif()
  set(object ${CMAKE_CURRENT_BINARY_DIR}/${id}.o)
  add_custom_command(OUTPUT ${object} DEPENDS $<TARGET_OBJECTS:${id}> VERBATIM
                     COMMAND ${NM_GNU_LINKER} -r --force-group-allocation $<TARGET_OBJECTS:${id}> -o ${object}
                     COMMAND ${CMAKE_OBJCOPY} --keep-global-symbol=${id}_reference ${object})
  list(APPEND hand_objects ${object})
  list(APPEND hand_targets ${id})
  string(APPEND hand_declarations "nm_hand_function ${id}_reference;\n")
  string(APPEND hand_rows " {\"poly.${name}\", \"${variant}\", \"${built_for}\", ${id}_reference},")
endmacro()

# The intrinsics of a wide instruction set cost a file only the narrower ones. If it compiles for none, the build of the
# widest says why.
function(nm_compiles_for result file isa)
  list(GET NM_ISAS -1 widest)
  set(failed 0)
  if(NOT isa STREQUAL widest)
    execute_process(COMMAND ${CMAKE_C_COMPILER} ${NM_ISA_FLAGS_${isa}} ${OpenMP_C_FLAGS} -D_GNU_SOURCE
                            -I${PROJECT_SOURCE_DIR}/runtime -S -o /dev/null ${file}
                    RESULT_VARIABLE failed OUTPUT_QUIET ERROR_QUIET)
  endif()
  string(COMPARE EQUAL "${failed}" 0 compiles)
  set(${result} ${compiles} PARENT_SCOPE)
endfunction()

foreach(file IN LISTS hand_files)
  cmake_path(GET file FILENAME file_name)
  string(REGEX MATCH "^(.+)\\.([^.]+)\\.(cu?)$" matched ${file_name})
  set(name "${CMAKE_MATCH_1}")
  set(variant "${CMAKE_MATCH_2}")
  set(language "${CMAKE_MATCH_3}")
  list(LENGTH variants_of_${name}.${language} count)
  if(NOT matched)
    message(FATAL_ERROR "KERNELS: the name of a variant's file ends in .c or .cu, but ${file} does not")
  elseif(variant IN_LIST taken_names OR variant IN_LIST variants_of_${name}.${language})
    message(FATAL_ERROR "KERNELS: the variant name '${variant}' is taken; rename ${file}")
  elseif(count EQUAL most_variants)
    message(FATAL_ERROR "KERNELS: poly.${name} can have at most ${most_variants} variants in .${language} files")
  endif()
  list(APPEND variants_of_${name}.${language} ${variant})

  if(language STREQUAL "c")
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${file})
    foreach(isa ${NM_ISAS})
      nm_compiles_for(compiles ${file} ${isa})
      if(compiles)
        nm_add_hand_variant(${isa} c ${NM_ISA_FLAGS_${isa}} -ffp-contract=fast -Werror=implicit-function-declaration)
        target_link_libraries(${id} PRIVATE nm_tile_runtime OpenMP::OpenMP_C)
      else()
        string(APPEND hand_rows " {\"poly.${name}\", \"${variant}\", \"${isa}\", NULL},")
      endif()
    endforeach()
  elseif(NESTMARK_HAVE_CUDA)
    # objcopy cannot hide the unique symbols of GCC.
    nm_add_hand_variant(cuda cu --default-stream=per-thread $<$<CXX_COMPILER_ID:GNU>:-Xcompiler=-fno-gnu-unique>)
  else()
    message(NOTICE "KERNELS: this build has no CUDA, so it leaves out ${file}")
  endif()
endforeach()
