# Languages, optimisation and warnings, for every target.

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
set(CMAKE_C_STANDARD 17)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RULE_MESSAGES OFF)

set(NESTMARK_HAVE_CUDA OFF)
if(NESTMARK_CUDA)
  include(CheckLanguage)
  check_language(CUDA)
  if(CMAKE_CUDA_COMPILER)
    # Named, not detected: clusters build on a login node that has no GPU.
    if(NOT DEFINED CMAKE_CUDA_ARCHITECTURES AND NOT DEFINED ENV{CUDAARCHS})
      set(CMAKE_CUDA_ARCHITECTURES 80-real 90 CACHE STRING "GPU architectures")
    endif()
    set(CMAKE_CUDA_STANDARD 17)
    set(CMAKE_CUDA_RUNTIME_LIBRARY Static)
    enable_language(CXX)
    enable_language(CUDA)
    find_package(CUDAToolkit 12 REQUIRED)
    set(NESTMARK_HAVE_CUDA ON)
  else()
    # Look again next time: the user may yet load a CUDA module.
    unset(CMAKE_CUDA_COMPILER CACHE)
  endif()
endif()

include_directories(${PROJECT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/runtime)
add_compile_definitions($<$<COMPILE_LANGUAGE:C>:_GNU_SOURCE> NM_HAVE_CUDA=$<BOOL:${NESTMARK_HAVE_CUDA}>)

set(c_warnings -Wall -Wextra -Wshadow -Wconversion -Wno-sign-conversion -Wstrict-prototypes -Wmissing-prototypes
               -Wformat=2 -Wundef -Wwrite-strings)
set(cuda_warnings -Xcompiler=-Wall,-Wextra,-Wno-missing-field-initializers)
if(NESTMARK_STRICT)
  list(APPEND c_warnings -Werror)
  list(APPEND cuda_warnings --Werror=all-warnings -Xcompiler=-Werror)
endif()
add_compile_options("$<$<COMPILE_LANGUAGE:C>:${c_warnings}>" "$<$<COMPILE_LANGUAGE:CUDA>:${cuda_warnings}>")
