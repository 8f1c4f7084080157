// The totals that a stencil's pass makes. Each warp posts its part of each, and a second kernel combines those in an
// order that depends on the grid alone.
#pragma once

#include "../cuda.cuh"
#include "../cuda/combine.cuh"
#include "../cuda/operators.cuh"

#include <string.h>

// Holds a value of any type.
struct alignas(8) nm_total_part {
  unsigned char bytes[8];

  template <typename T> __device__ T as() const {
    T value;
    memcpy(&value, bytes, sizeof value);
    return value;
  }

  template <typename T> __device__ void set(T value) {
    memcpy(bytes, &value, sizeof value);
  }
};

// Computes `value` whatever the condition, so that there is no branch.
template <typename T, typename Value> static __device__ inline T nm_select(bool condition, Value value, T otherwise) {
  return condition ? (T)value : otherwise;
}

// Each total has a row of parts, one for each warp of the grid.
template <class Op> static __device__ void nm_post_part(nm_total_part *parts, int total, typename Op::T part) {
  const int64_t warps = nm_thread_count() / NM_WARP;
  part = nm_warp_combine<Op>(part);
  if (threadIdx.x % NM_WARP == 0)
    parts[total * warps + nm_thread_index() / NM_WARP].set(part);
}

// A block combines one row of parts into its first.
template <class Op> static __global__ void nm_combine_rows(nm_total_part *parts, int64_t count, int first, int stride) {
  using T = typename Op::T;
  nm_total_part *const row = parts + (first + (int64_t)blockIdx.x * stride) * count;
  T total = Op::identity();
  for (int64_t i = threadIdx.x; i < count; i += NM_WIDE)
    total = Op::combine(total, row[i].as<T>());
  total = nm_combine_warps<Op, 0>(nm_warp_combine<Op>(total), NM_WIDE / NM_WARP);
  if (threadIdx.x == 0)
    row->set(total);
}

// For the rows `first`, `first + stride` and so on.
template <class Op>
static inline const char *nm_combine_parts(const nm_tile_env *env, nm_total_part *parts, int64_t count, int first,
                                           int stride, int rows) {
  return nm_launch(env, nm_combine_rows<Op>, nm_dim(rows), nm_dim(NM_WIDE), parts, count, first, stride);
}
