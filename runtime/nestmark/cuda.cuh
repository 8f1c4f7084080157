// Included by code for --target cuda.
#pragma once

#include "cuda/launch.cuh"
#include "tile.h"

#include <cuda_runtime.h>
#include <float.h>
#include <limits.h>
#include <math.h>
#include <stdlib.h>

// Grows a grid until it holds the given block.
static inline void nm_cover(dim3 *grid, int64_t x, int64_t y = 0, int64_t z = 0) {
  *grid = nm_dim(nm_max(grid->x, x + 1), nm_max(grid->y, y + 1), nm_max(grid->z, z + 1));
}

// The longer a strip, the better it fills the GPU.
static inline int64_t nm_strip_bytes(const nm_tile_env *env, int64_t array_bytes) {
  return nm_allowed_copy_bytes(env, array_bytes);
}

// Tiles wrap over the requested grid: this is a block's first one from `low` on.
static __device__ inline int64_t nm_first_tile(int64_t low, int64_t block, int64_t request) {
  return low + nm_floor_mod(block - low, request);
}

// A box of an array's elements in shared memory, whose rows are `Pitch` elements apart. Its slots number the
// elements, row by row.
template <typename T, int Pitch, int... Extents> struct nm_box {
  static constexpr int rank = sizeof...(Extents), slots = (Extents * ...);
  T *data;

  __device__ explicit nm_box(unsigned char *bytes) : data(reinterpret_cast<T *>(bytes)) {}

  static __device__ constexpr int extent(int dimension) {
    int d = 0, found = 0;
    ((found = d++ == dimension ? Extents : found), ...);
    return found;
  }

  static __device__ int subscript(unsigned slot, int dimension) {
    int d = 0;
    ((slot /= d++ > dimension ? Extents : 1), ...);
    return (int)(dimension ? slot % extent(dimension) : slot);
  }

  template <typename... Subscripts> __device__ T &operator()(Subscripts... subscripts) const {
    int d = 0, offset = 0;
    ((offset = offset * (++d == rank ? Pitch : Extents) + (int)subscripts), ...);
    return data[offset];
  }

  __device__ T &slot(unsigned number) const {
    return data[number / extent(rank - 1) * Pitch + number % extent(rank - 1)];
  }

  // The block's `Threads` threads copy in the box at `origin`, as far as it lies inside the array.
  template <int Threads>
  __device__ void fetch(const T *array, const int64_t (&extents)[rank], const int64_t (&origin)[rank]) const {
    // A thread issues a batch of loads before its first store waits for one.
    constexpr int per_thread = (slots + Threads - 1) / Threads, batch = per_thread < 16 ? per_thread : 16;
    int begin[rank], end[rank];
    int64_t corner = 0;
#pragma unroll
    for (int d = 0; d < rank; d++) {
      begin[d] = (int)nm_min(nm_max(-origin[d], 0), extent(d));
      end[d] = (int)nm_min(nm_max(extents[d] - origin[d], 0), extent(d));
      corner = corner * extents[d] + origin[d];
    }
#pragma unroll 1
    for (int done = 0; done < per_thread; done += batch) {
      const int first = done * Threads + nm_thread();
      T values[batch];
#pragma unroll
      for (int i = 0; i < batch; i++) {
        bool inside = true;
        int64_t offset = 0;
#pragma unroll
        for (int d = 0; d < rank; d++) {
          const int place = subscript(first + i * Threads, d);
          inside &= place >= begin[d] && place < end[d];
          offset = offset * extents[d] + place;
        }
        values[i] = inside ? array[corner + offset] : T();
      }
#pragma unroll
      for (int i = 0; i < batch; i++)
        if (slots % (batch * Threads) == 0 || first + i * Threads < slots)
          slot(first + i * Threads) = values[i];
    }
  }
};
