// Independent lines on the GPU. A block takes a group of 32. Its first warp computes, with a lane for each line. The
// others copy tiles to and from shared memory, along whichever axis is contiguous, so that the first never waits for
// global memory.
#pragma once

#include "../contraction/cuda.cuh"
#include "divisor.cuh"
#include "lines.h"

enum {
  NM_LINE_COPIERS = 4 * NM_WARP,
  NM_LINE_THREADS = NM_WARP + NM_LINE_COPIERS,
  NM_LINE_PITCH = NM_WARP + 1, // of a tile's steps: no bank conflicts along either axis
  NM_LINE_BATCH = 8,           // steps whose operands are all loaded before the first of them runs
  NM_MOST_LINE_STAGES = 6,
};

struct nm_line_group {
  int width, shared_bytes;

  __device__ bool computes() const {
    return (int)threadIdx.x < width;
  }
};

template <typename T, bool Written, bool AlongSteps> struct nm_staged_stream {
  static constexpr int read_bytes = Written ? 0 : sizeof(T), written_bytes = Written ? sizeof(T) : 0;

  nm_stream stream;
  T *tiles;
  T batch[NM_LINE_BATCH];

  __device__ nm_staged_stream(nm_stream of) : stream(of) {}

  // A stream that is written has two tiles: one is filled while the other is stored.
  template <int Steps> __device__ void claim(unsigned char **shared, int stages) {
    tiles = reinterpret_cast<T *>(*shared);
    *shared += ((Written ? 2 : stages) * Steps * NM_LINE_PITCH * sizeof(T) + 7) / 8 * 8;
  }

  template <int Steps, bool Writing> __device__ void copy(int64_t first, int stage, int width) const {
    if constexpr (Writing == Written) {
      constexpr int across = AlongSteps ? Steps : NM_WARP, down = NM_LINE_COPIERS / across;
      const int copier = threadIdx.x - NM_WARP;
      const int step = AlongSteps ? copier % across : copier / across;
      const int lane = AlongSteps ? copier / across : copier % across;
      const int begin = (int)nm_min(nm_max(stream.steps.begin - first, 0), Steps) - step;
      const int end = (int)nm_min(nm_max(stream.steps.end - first, 0), Steps) - step;
      const int64_t stride = down * (AlongSteps ? stream.lane_stride : stream.step_stride);
      T *near = tiles + (stage * Steps + step) * NM_LINE_PITCH + lane;
      T *far = (T *)stream.array + (stream.origin + lane * stream.lane_stride + (first + step) * stream.step_stride);
      if (AlongSteps ? begin > 0 || end <= 0 : lane >= width)
        return;
#pragma unroll
      for (int n = 0; n < Steps * NM_WARP / across; n += down, far += stride)
        if (AlongSteps ? lane + n < width : n >= begin && n < end)
          move(near + n * (AlongSteps ? 1 : NM_LINE_PITCH), far);
    }
  }

  static __device__ void move(T *near, T *far) {
    if constexpr (Written)
      *far = *near;
    else if constexpr (sizeof(T) >= 4)
      nm_copy_async<sizeof(T)>(near, far);
    else
      *near = *far;
  }

  // Between the batch and a tile, from `row` of all the stream's tiles on.
  template <int Count, bool Writing> __device__ void exchange(int row) {
    if constexpr (Writing == Written) {
#pragma unroll
      for (int n = 0; n < Count; n++) {
        T &element = tiles[(row + n) * NM_LINE_PITCH + threadIdx.x];
        (Written ? element : batch[n]) = Written ? batch[n] : element;
      }
    }
  }
};

template <typename T, bool AlongSteps> using nm_input = nm_staged_stream<T, false, AlongSteps>;
template <typename T, bool AlongSteps> using nm_output = nm_staged_stream<T, true, AlongSteps>;

template <int Most> static __device__ inline void nm_await_all_copies_but(int pending) {
  if constexpr (Most > 0)
    if (pending < Most)
      return nm_await_all_copies_but<Most - 1>(pending);
  nm_await_copies<Most>();
}

template <int Count, typename Body, typename... Streams>
static __device__ __forceinline__ void nm_run_steps(int64_t step, int read_row, int written_row, Body &body,
                                                    Streams &...streams) {
  (streams.template exchange<Count, false>(read_row), ...);
#pragma unroll
  for (int n = 0; n < Count; n++)
    body(step + n, streams.batch[n]...);
  (streams.template exchange<Count, true>(written_row), ...);
}

// The whole block calls this. It runs body(step, an element of each stream...) in the lanes that compute.
template <int Steps, typename Body, typename... Streams>
static __device__ __forceinline__ void nm_sweep_lines(nm_line_group group, nm_span steps, Body body,
                                                      Streams... streams) {
  constexpr int tile = Steps * NM_LINE_PITCH, padding = 8 * sizeof...(Streams);
  constexpr int read = tile * (0 + ... + Streams::read_bytes), written = tile * (0 + ... + Streams::written_bytes);
  const int stages = (int)nm_min((group.shared_bytes - padding - 2 * written) / (read ? read : 1), NM_MOST_LINE_STAGES);
  const bool copies = threadIdx.x >= NM_WARP;
  [[maybe_unused]] unsigned char *shared = nm_shared_memory;
  (streams.template claim<Steps>(&shared, stages), ...);
  int64_t first = nm_first_tile_of(steps, Steps);
  __syncthreads();
  for (int stage = 0; copies && stage < stages - 1; stage++) {
    (streams.template copy<Steps, false>(first + stage * Steps, stage, group.width), ...);
    nm_commit_copies();
  }
  for (int reading = 0, filling = stages - 1, writing = 0; first < steps.end + Steps; first += Steps) {
    nm_await_all_copies_but<NM_MOST_LINE_STAGES - 2>(stages - 2);
    __syncthreads();
    if (copies) {
      (streams.template copy<Steps, false>(first + (stages - 1) * Steps, filling, group.width), ...);
      nm_commit_copies();
      (streams.template copy<Steps, true>(first - Steps, !writing, group.width), ...);
    } else if (group.computes()) {
      const int end = (int)nm_min(steps.end - first, Steps);
      int at = (int)nm_max(steps.begin - first, 0);
#pragma unroll 1
      for (; at + NM_LINE_BATCH <= end; at += NM_LINE_BATCH)
        nm_run_steps<NM_LINE_BATCH>(first + at, reading * Steps + at, writing * Steps + at, body, streams...);
#pragma unroll 1
      for (; at < end; at++)
        nm_run_steps<1>(first + at, reading * Steps + at, writing * Steps + at, body, streams...);
    }
    filling = reading;
    reading = reading + 1 == stages ? 0 : reading + 1;
    writing = !writing;
  }
  nm_await_copies<0>();
  __syncthreads();
}

// Each has buffers of its own for a line's local arrays.
static inline int64_t nm_line_blocks(const nm_tile_env *env, int64_t groups) {
  return nm_min(groups, 32 * nm_max(env->units, 1));
}

// Two stages take `least_bytes`. Where the groups are too few to hide each other's waits, they get more.
template <typename Kernel, typename... Arguments>
static inline const char *nm_launch_lines(const nm_tile_env *env, Kernel kernel, int64_t groups, int least_bytes,
                                          Arguments... arguments) {
  const int64_t sharing = nm_ceil_div(groups, nm_max(env->units, 1));
  const int bytes = (int)nm_max(least_bytes, nm_min(nm_shared_bytes_allowed(env) / sharing, 3 * least_bytes));
  return nm_launch_shared(env, kernel, nm_dim(nm_line_blocks(env, groups)), nm_dim(NM_LINE_THREADS), bytes, groups,
                          bytes, arguments...);
}
