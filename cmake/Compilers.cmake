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
      set(CMAKE_CUDA_ARCHITECTURES 80-real 90)
      set(has_default_architectures ON)
    endif()
    set(CMAKE_CUDA_STANDARD 17)
    set(CMAKE_CUDA_RUNTIME_LIBRARY Static)
    enable_language(CXX)
    enable_language(CUDA)
    find_package(CUDAToolkit 12 REQUIRED)
    # Blackwell, for data centres and for workstations. Machine code also runs on later GPUs of its major version.
    if(has_default_architectures AND CUDAToolkit_VERSION VERSION_GREATER_EQUAL 12.8)
      list(APPEND CMAKE_CUDA_ARCHITECTURES 100-real 120-real)
    endif()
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
if(CMAKE_C_COMPILER_ID MATCHES "Clang")
  # In C an enumerator is an int, and it is how we name constants.
  list(APPEND c_warnings -Wno-enum-float-conversion)
endif()
set(cuda_warnings -Xcompiler=-Wall,-Wextra,-Wno-missing-field-initializers)
if(NESTMARK_STRICT)
  list(APPEND c_warnings -Werror)
  list(APPEND cuda_warnings --Werror=all-warnings -Xcompiler=-Werror)
endif()
add_compile_options("$<$<COMPILE_LANGUAGE:C>:${c_warnings}>" "$<$<COMPILE_LANGUAGE:CUDA>:${cuda_warnings}>")
