// Where a thread stands in its launch, and what it loads at once.
#pragma once

#include "../indices.h"
#include "machine.h"

#include <cuda_runtime.h>

// In its block.
static __device__ inline int nm_thread() {
  return (int)((threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x);
}

// In a grid of one dimension.
static __device__ __forceinline__ int64_t nm_thread_index() {
  return (int64_t)blockIdx.x * blockDim.x + threadIdx.x;
}

static __device__ __forceinline__ int64_t nm_thread_count() {
  return (int64_t)gridDim.x * blockDim.x;
}

template <class T> struct alignas(NM_WIDEST_ACCESS) nm_pack {
  static constexpr int length = NM_WIDEST_ACCESS / sizeof(T);
  T element[length];
};
