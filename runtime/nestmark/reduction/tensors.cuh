// Maps over many small tensors. A thread keeps its place in the tensor and goes from one tensor to the next, so the
// coefficients of that place stay in its registers.
#pragma once

#include "../cuda.cuh"
#include "../cuda/copies.cuh"

// A tensor has `Points` points, and a block takes one or more tensors at a time.
template <int Points> struct nm_tensor_team {
  static constexpr int together = Points >= 128 ? 1 : 256 / Points, threads = Points * together;

  static __device__ int point() {
    return threadIdx.x % Points;
  }

  static __device__ int64_t first() {
    return (int64_t)blockIdx.x * together + threadIdx.x / Points;
  }

  static __device__ int64_t step() {
    return (int64_t)gridDim.x * together;
  }

  // With so many registers each, the threads are too few to hide the latency of memory by themselves.
  template <class T> static __device__ void prefetch(const T *tensor, int length) {
    for (int element = point(); element < length; element += Points)
      nm_prefetch_to_level2(tensor + element);
  }

  // Enough blocks to keep all multiprocessors busy until nearly the end.
  static dim3 grid(const nm_tile_env *env, int64_t tensors) {
    return nm_dim(
        nm_min(nm_ceil_div(tensors, together), 8 * nm_max(env->units, 1) * NM_THREADS_PER_UNIT / 2 / threads));
  }
};

// Whether whole warps along a line of this length would have more than an eighth of their lanes idle.
static inline bool nm_leaves_lanes_idle(int64_t length) {
  return nm_floor_mod(-length, NM_WARP) * 7 > length;
}
