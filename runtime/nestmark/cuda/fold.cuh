// The classic reduction: a tree in shared memory per block, launched again on the partials. After the fold of Trevor
// McDonell's Haskell cuda package, itself after the CUDA SDK. Op is described in reduce.cuh.
#pragma once

#include "../reduce.h"
#include "launch.cuh"

enum { NM_FOLD_WIDEST = 512 };

// POWER_OF_TWO: the count is one, and at least 2, so a thread's second element always exists.
template <class Op, int THREADS, bool POWER_OF_TWO, class T = typename Op::T>
static __global__ void nm_fold_kernel(const T *input, int64_t count, T *partials) {
  __shared__ T lanes[THREADS];
  const int lane = threadIdx.x;
  lanes[lane] = Op::identity();
  for (int64_t i = (int64_t)blockIdx.x * 2 * THREADS + lane; i < count; i += (int64_t)gridDim.x * 2 * THREADS) {
    lanes[lane] = Op::combine(lanes[lane], input[i]);
    if (POWER_OF_TWO || i + THREADS < count)
      lanes[lane] = Op::combine(lanes[lane], input[i + THREADS]);
  }
#pragma unroll
  for (int half = THREADS / 2; half > 0; half /= 2) {
    if (half >= 32)
      __syncthreads();
    else // a warp's threads have not run in lockstep since Volta
      __syncwarp(THREADS >= 32 ? ~0U : (1U << THREADS % 32) - 1);
    if (lane < half)
      lanes[lane] = Op::combine(lanes[lane], lanes[lane + half]);
  }
  if (lane == 0)
    partials[blockIdx.x] = lanes[0];
}

template <class Op, int THREADS = NM_FOLD_WIDEST> static auto nm_fold_specialised(int64_t threads, bool power_of_two) {
  if constexpr (THREADS > 1)
    if (threads < THREADS)
      return nm_fold_specialised<Op, THREADS / 2>(threads, power_of_two);
  return power_of_two ? nm_fold_kernel<Op, THREADS, true> : nm_fold_kernel<Op, THREADS, false>;
}

template <class Op, bool WIDE> static const char *nm_cuda_fold(const nm_tile_env *env, const nm_reduction *reduction) {
  using T = typename Op::T;
  constexpr int64_t half_workspace = NM_REDUCE_WORKSPACE_BYTES / sizeof(T) / 2;
  const int64_t most_threads = WIDE ? (int)NM_FOLD_WIDEST : (int)NM_FOLD_THREADS;
  const int64_t most_blocks = WIDE ? nm_min(4 * env->units, half_workspace) : (int64_t)NM_FOLD_BLOCKS;
  const T *input = (const T *)reduction->input;
  // Passes alternate between the halves of the workspace: in place, one block would overwrite what another reads.
  for (int64_t count = reduction->count, pass = 0;; pass++) {
    const nm_shape shape = nm_fold_shape(count, most_blocks, most_threads);
    T *output = shape.grid == 1 ? (T *)reduction->result : (T *)reduction->workspace + pass % 2 * half_workspace;
    const auto kernel = nm_fold_specialised<Op>(shape.block, count >= 2 && (count & (count - 1)) == 0);
    NM_TRY(nm_launch(env, kernel, nm_dim(shape.grid), nm_dim(shape.block), input, count, output));
    if (shape.grid == 1)
      return NULL;
    input = output;
    count = shape.grid;
  }
}
