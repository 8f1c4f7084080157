// What a header needs in order to be compiled as C, as C++ and as CUDA.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __CUDACC__
#define NM_INLINE static __host__ __device__ __forceinline__
#else
#define NM_INLINE static inline __attribute__((always_inline, unused))
#endif

#ifdef __cplusplus
#define NM_EXTERN extern "C"
#else
#define NM_EXTERN extern
#endif

// Unrolls the next loop, of at most 64 iterations, completely.
#if defined(__CUDA_ARCH__) || (defined(__clang__) && !defined(__CUDACC__))
#define NM_UNROLL _Pragma("unroll")
#elif defined(__CUDACC__)
#define NM_UNROLL
#else
#define NM_UNROLL _Pragma("GCC unroll 64")
#endif

// The name a_b, after expanding both.
#define NM_JOIN(a, b) NM_JOIN_EXPANDED(a, b)
#define NM_JOIN_EXPANDED(a, b) a##_##b

// A function that can fail returns NULL, or why it failed. This passes a failure on.
#define NM_TRY(call)                                                                                                   \
  do {                                                                                                                 \
    const char *const nm_failure = (call);                                                                             \
    if (nm_failure)                                                                                                    \
      return nm_failure;                                                                                               \
  } while (0)
