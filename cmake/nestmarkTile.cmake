# Ninja finds an output in a depfile only by this policy, which a project that asks for an old CMake has not set.
cmake_policy(SET CMP0116 NEW)

# The tiler takes the C compiler's place, so it needs the -I, -D and -U that the compiler would get in `library`.
function(_nestmark_preprocessor_flags result library)
  string(TOUPPER "${CMAKE_BUILD_TYPE}" build_type)
  string(REGEX REPLACE " (-[DIU]) +" " \\1" global " ${CMAKE_C_FLAGS} ${CMAKE_C_FLAGS_${build_type}}")
  separate_arguments(global UNIX_COMMAND "${global}")
  list(FILTER global INCLUDE REGEX "^-[DIU].")
  set(definitions "-D$<JOIN:$<TARGET_PROPERTY:${library},COMPILE_DEFINITIONS>,$<SEMICOLON>-D>")
  set(folders "-I$<JOIN:$<TARGET_PROPERTY:${library},INCLUDE_DIRECTORIES>,$<SEMICOLON>-I>")
  set(options "$<TARGET_PROPERTY:${library},COMPILE_OPTIONS>")
  # The filter also drops the bare flag that an empty property leaves.
  set(${result} "$<FILTER:${definitions}$<SEMICOLON>${folders},INCLUDE,^-[DI].>" ${global}
                "$<FILTER:${options},INCLUDE,^-[DIU].>" PARENT_SCOPE)
endfunction()

# nestmark_tile(LIBRARY source.c... TARGET openmp|cuda [OPTIONS option...])
# Makes a library of the tiler's output. Whatever links it can include SOURCE.h for each source, or LIBRARY.h for all.
function(nestmark_tile library)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "TARGET" "OPTIONS")
  if(NOT arg_UNPARSED_ARGUMENTS OR NOT arg_TARGET MATCHES "^(openmp|cuda)$")
    message(FATAL_ERROR "usage: nestmark_tile(LIBRARY source.c... TARGET openmp|cuda [OPTIONS option...])")
  elseif(arg_TARGET MATCHES cuda AND NOT CMAKE_CUDA_COMPILER_LOADED)
    message(FATAL_ERROR "nestmark_tile: TARGET cuda needs enable_language(CUDA) first")
  elseif(arg_TARGET MATCHES openmp AND NOT TARGET OpenMP::OpenMP_C)
    message(FATAL_ERROR "nestmark_tile: TARGET openmp needs a C compiler with OpenMP, enabled before find_package")
  endif()
  set(extension_openmp c)
  set(extension_cuda cu)
  set(folder "${CMAKE_CURRENT_BINARY_DIR}/${library}.tiled")
  file(MAKE_DIRECTORY "${folder}")
  set(stems "")
  set(includes "")

  add_library(${library})
  _nestmark_preprocessor_flags(flags ${library})
  foreach(source IN LISTS arg_UNPARSED_ARGUMENTS)
    get_filename_component(source "${source}" ABSOLUTE)
    get_filename_component(stem "${source}" NAME_WLE)
    set(code "${folder}/${stem}.${extension_${arg_TARGET}}")
    set(header "${folder}/${stem}.h")
    set(tile nestmark::tile "${source}" --target ${arg_TARGET} ${flags} ${arg_OPTIONS})
    add_custom_command(OUTPUT "${code}" "${header}" DEPENDS "${source}" $<TARGET_FILE:nestmark::tile>
      DEPFILE "${code}.d" COMMAND_EXPAND_LISTS VERBATIM
      COMMAND ${tile} -o "${code}" --depfile "${code}.d"
      COMMAND ${tile} --emit header -o "${header}")
    target_sources(${library} PRIVATE "${code}" "${header}")
    list(APPEND stems "${stem}")
    string(APPEND includes "#include \"${stem}.h\"\n")
  endforeach()
  if(NOT library IN_LIST stems)
    file(GENERATE OUTPUT "${folder}/${library}.h" CONTENT "${includes}")
  endif()

  # A SYSTEM folder is searched last, so the project's own SOURCE.h is not hidden by ours.
  target_include_directories(${library} SYSTEM INTERFACE "$<BUILD_INTERFACE:${folder}>")
  target_link_libraries(${library} PUBLIC nestmark::runtime)
  # The output relies on the compiler's unrolling and vectors, also where the project names no build type.
  target_compile_options(${library} PRIVATE $<$<NOT:$<CONFIG:Debug>>:-O3>)
endfunction()
