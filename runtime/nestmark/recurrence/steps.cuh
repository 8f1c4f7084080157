// Chains and pipelines of steps within one launch: tiler/patterns/recurrence/steps.h.
#pragma once

#include "../contraction/cuda.cuh"
#include "flags.h"
#include "spans.h"

enum {
  NM_STEP_THREADS = 1024,
  NM_LONGEST_CHAIN_PASS = 1 << 14,    // one multiprocessor takes about as long over it as a launch does
  NM_LONGEST_PIPELINE_PASS = 1 << 16, // likewise, for a few columns of each
  NM_WIDEST_PIPELINE_TASK = 16,
};

// Neighbouring warps, a power of two of them, that run the steps of one column.
struct nm_step_team {
  int lane, size;
  int64_t column;
  bool works; // an idle team still comes to the block's barriers

  __device__ bool leads() const {
    return works && lane == 0;
  }
};

static __device__ inline nm_step_team nm_whole_block(int64_t column = 0) {
  return {(int)threadIdx.x, (int)blockDim.x, column, true};
}

// Four points at a time, with no test between them, so that their loads are all under way together.
template <typename Body>
static __device__ __forceinline__ void nm_each_point(nm_step_team team, nm_span points, Body body) {
  constexpr int together = 4;
  const int count = team.works ? (int)nm_span_length(points) : 0;
  int done = team.lane;
#pragma unroll 1
  for (; done + (together - 1) * team.size < count; done += together * team.size)
#pragma unroll
    for (int n = 0; n < together; n++)
      body(points.begin + done + n * team.size);
#pragma unroll
  for (int n = 0; n < together - 1; n++)
    if (done + n * team.size < count)
      body(points.begin + done + n * team.size);
}

// The whole block calls this, and a team's leader gets its total. Each Use has shared memory of its own, which is free
// again after the block's next barrier.
template <int Use, typename T, typename Combine>
static __device__ __forceinline__ T nm_step_total(nm_step_team team, T part, Combine combine) {
  __shared__ T of_warp[NM_STEP_THREADS / NM_WARP];
  const int warp = threadIdx.x / NM_WARP, warps = team.size / NM_WARP;
  if (team.works) {
#pragma unroll
    for (int gap = 1; gap < NM_WARP; gap *= 2)
      part = combine(part, __shfl_xor_sync(~0U, part, gap));
    if (threadIdx.x % NM_WARP == 0)
      of_warp[warp] = part;
  }
  __syncthreads();
  if (team.works && team.lane < NM_WARP) {
    part = of_warp[warp + (team.lane & (warps - 1))];
    for (int gap = 1; gap < warps; gap *= 2)
      part = combine(part, __shfl_xor_sync(~0U, part, gap));
  }
  return part;
}

static inline int nm_step_threads(int64_t points, int64_t least) {
  return (int)nm_min(nm_max(nm_ceil_power_of_two(nm_min(points, 4 * NM_STEP_THREADS) / 4), least), NM_STEP_THREADS);
}

template <typename Kernel, typename... Arguments>
static inline const char *nm_launch_chain(const nm_tile_env *env, nm_span steps, int64_t longest, Kernel kernel,
                                          Arguments... arguments) {
  return nm_launch(env, kernel, nm_dim(1), nm_dim(nm_step_threads(longest, NM_WARP)), steps, arguments...);
}

// Brings a finished column into the level 1 cache, with all its loads under way at once.
template <typename T> static __device__ inline void nm_touch_column(const T *copy, int64_t length) {
#ifdef __CUDA_ARCH__
  constexpr int sector = 32 / sizeof(T);
  for (int n = threadIdx.x * sector; n < length; n += blockDim.x * sector)
    asm volatile("{ .reg .b16 unused; ld.global.ca.u8 unused, [%0]; }" ::"l"(copy + n));
#endif
}

// A matrix as columns, which may be its rows.
template <typename T> struct nm_column_view {
  T *matrix;
  int64_t count, length, pitch, stride; // the pitch leads from one column to the next

  __device__ void post(int64_t column, T *copy) const {
    for (int64_t n = threadIdx.x; n < length && column >= 0 && column < count; n += blockDim.x)
      copy[n] = matrix[column * pitch + n * stride];
  }
};

template <typename T>
static __device__ inline nm_column_view<T> nm_columns_of(T *matrix, int64_t rows, int64_t columns, bool are_rows) {
  return are_rows ? nm_column_view<T>{matrix, rows, columns, columns, 1}
                  : nm_column_view<T>{matrix, columns, rows, 1, columns};
}

// A task's own columns, in shared memory.
template <typename T> struct nm_held_columns {
  nm_column_view<T> view;
  nm_span own;

  __device__ T *column(int64_t number) const {
    return reinterpret_cast<T *>(nm_shared_memory) + (int)(number - own.begin) * (int)view.length;
  }

  __device__ void copy(bool stores) const {
    const nm_span there = nm_span_within(own, {0, view.count});
    const int width = (int)nm_span_length(there), length = (int)view.length;
    for (int n = threadIdx.x; n < width * length; n += blockDim.x) {
      const int64_t number = there.begin + (view.stride == 1 ? n / length : n % width);
      const int place = view.stride == 1 ? n % length : n / width;
      T &near = column(number)[place], &far = view.matrix[number * view.pitch + place * view.stride];
      (stores ? far : near) = stores ? near : far;
    }
    __syncthreads();
  }

  __device__ void post(int64_t number, T *copy) const {
    for (int n = threadIdx.x; n < view.length; n += blockDim.x)
      copy[n] = column(number)[n];
  }

  __device__ void release() const {
    copy(true);
  }
};

struct nm_pipeline_task {
  nm_span own;
  int64_t first, known; // all columns from the first up to this one are finished
  nm_counter *finished;

  __device__ nm_pipeline_task(nm_span columns, int width, nm_counter *flags)
      : own(nm_span_from(columns.begin + nm_flags_draw(flags) * width, width, columns.end)), first(columns.begin),
        known(columns.begin), finished(nm_flags_counter(flags, 0)) {}

  template <typename T> __device__ nm_held_columns<T> hold(nm_column_view<T> view) const {
    const nm_held_columns<T> held = {view, own};
    held.copy(false);
    return held;
  }

  // The block's threads, divided among its columns after `pivot`.
  __device__ nm_step_team team_after(int64_t pivot) const {
    const int64_t begin = nm_max(own.begin, pivot + 1);
    int size = blockDim.x;
    while (size * (own.end - begin) > blockDim.x)
      size /= 2;
    const int64_t column = begin + (threadIdx.x >> (__ffs(size) - 1));
    return {(int)threadIdx.x & (size - 1), size, column, column < own.end};
  }

  __device__ void await(int64_t pivot) {
    if (threadIdx.x == 0 && known <= pivot)
      known = first + nm_flags_await(finished, pivot + 1 - first);
    __syncthreads();
  }

  __device__ void announce(int64_t pivot) const {
    __syncthreads();
    if (threadIdx.x == blockDim.x - 1)
      nm_flags_announce(finished, pivot + 1 - first);
  }
};

static inline int64_t nm_pipeline_shared_bytes(const nm_tile_env *env) {
  return nm_shared_bytes_allowed(env) + (env->capability == 90 ? 24 << 10 : -(8 << 10));
}

static inline bool nm_pipeline_fits(const nm_tile_env *env, int64_t longest, int64_t column_bytes) {
  return longest <= NM_LONGEST_PIPELINE_PASS && column_bytes <= nm_pipeline_shared_bytes(env);
}

// A task has as few columns as let all tasks run at once.
template <typename Kernel, typename... Arguments>
static inline const char *nm_launch_pipeline(const nm_tile_env *env, nm_span columns, int64_t longest,
                                             int64_t column_bytes, nm_counter *flags, Kernel kernel,
                                             Arguments... arguments) {
  const int64_t count = nm_span_length(columns), room = nm_pipeline_shared_bytes(env) / nm_max(column_bytes, 1);
  int width =
      (int)nm_min(nm_ceil_power_of_two(nm_max(nm_ceil_div(count, nm_max(env->units, 1)), 4)), NM_WIDEST_PIPELINE_TASK);
  while (width > room)
    width /= 2;
  NM_TRY(nm_flags_reset(env, flags, nm_flags_length(1)));
  return nm_launch_shared(env, kernel, nm_dim(nm_ceil_div(count, width)),
                          nm_dim(nm_step_threads(longest * width, width * NM_WARP)), width * column_bytes, columns,
                          width, flags, arguments...);
}
