// How one block hands a value to another within a launch.
#pragma once

#include "thread.cuh"

#include <string.h>

// Relaxed atomic accesses to global memory, at the scope of the device.

static __device__ __forceinline__ void nm_store_relaxed(uint64_t *to, uint64_t value) {
#ifdef __CUDA_ARCH__
  asm volatile("st.relaxed.gpu.b64 [%0], %1;" ::"l"(to), "l"(value) : "memory");
#else
  __atomic_store_n(to, value, __ATOMIC_RELAXED);
#endif
}

static __device__ __forceinline__ uint64_t nm_load_relaxed(const uint64_t *from) {
#ifdef __CUDA_ARCH__
  uint64_t value;
  asm volatile("ld.relaxed.gpu.b64 %0, [%1];" : "=l"(value) : "l"(from) : "memory");
  return value;
#else
  return __atomic_load_n(from, __ATOMIC_RELAXED);
#endif
}

// A value travels as 64-bit words, each of 32 bits of it and a flag. Value and flag arrive together, so neither side
// needs a fence, and the value crosses the GPU once. A mailbox of zeros is empty.
template <class T> struct nm_mailbox {
  static constexpr int words = (sizeof(T) + 3) / 4;
  static constexpr uint64_t posted = 1ULL << 32;
  uint64_t word[words];

  __device__ void post(T value) {
    uint32_t bits[words] = {};
    memcpy(bits, &value, sizeof value);
    for (int w = 0; w < words; w++)
      nm_store_relaxed(&word[w], posted | bits[w]);
  }

  // Whether all of it has arrived.
  __device__ bool peek(T *value) const {
    uint32_t bits[words];
    uint64_t flags = posted;
    for (int w = 0; w < words; w++) {
      const uint64_t seen = nm_load_relaxed(&word[w]);
      bits[w] = (uint32_t)seen;
      flags &= seen;
    }
    memcpy(value, bits, sizeof *value);
    return flags;
  }
};
