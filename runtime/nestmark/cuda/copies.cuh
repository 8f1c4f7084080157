// Asynchronous copies from global to shared memory. Before sm_80 they end at once.
#pragma once

#include "thread.cuh"

// Copies `valid` bytes, and fills the rest of `Bytes` with zeros. `Bytes` is 4, 8 or 16, and aligns both addresses.
template <int Bytes, typename T> static __device__ inline void nm_copy_async(T *to, const T *from, int valid = Bytes) {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 800
  const unsigned address = (unsigned)__cvta_generic_to_shared(to);
  if constexpr (Bytes == NM_WIDEST_ACCESS)
    asm volatile("cp.async.cg.shared.global [%0], [%1], 16, %2;" ::"r"(address), "l"(from), "r"(valid));
  else
    asm volatile("cp.async.ca.shared.global [%0], [%1], %2, %3;" ::"r"(address), "l"(from), "n"(Bytes), "r"(valid));
#else
#pragma unroll
  for (int e = 0; e < Bytes / (int)sizeof(T); e++)
    to[e] = e * (int)sizeof(T) < valid ? from[e] : T();
#endif
}

// Waits until at most `Pending` of this thread's committed groups of copies are under way.
template <int Pending> static __device__ inline void nm_await_copies() {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 800
  asm volatile("cp.async.wait_group %0;" ::"n"(Pending) : "memory");
#endif
}

static __device__ inline void nm_commit_copies() {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 800
  asm volatile("cp.async.commit_group;" ::: "memory");
#endif
}

// The address need not be valid.
static __device__ inline void nm_prefetch_to_level2(const void *address) {
#ifdef __CUDA_ARCH__
  asm volatile("prefetch.global.L2 [%0];" ::"l"(address));
#else
  (void)address;
#endif
}
