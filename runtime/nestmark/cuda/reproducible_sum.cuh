// The sum in the order that ../reduce.h lays down. A warp takes a tile, with 16 bytes of each row per lane.
#pragma once

#include "../reduce.h"
#include "combine.cuh"
#include "launch.cuh"

template <class T> constexpr int64_t nm_tile_length = NM_TILE_ROWS *NM_TILE_ROW_BYTES / sizeof(T);

// The tile of the first `count` elements, if there are fewer; every lane gets the sum.
template <class Op, class T> static __device__ __forceinline__ T nm_tile_sum(const T *tile, int64_t count) {
  using pack = nm_pack<T>;
  static_assert(NM_WARP * sizeof(pack) == NM_TILE_ROW_BYTES);
  const int lane = threadIdx.x % NM_WARP;
  pack row[NM_TILE_ROWS];
  if (count >= nm_tile_length<T> && (uintptr_t)tile % sizeof(pack) == 0) {
#pragma unroll
    for (int r = 0; r < NM_TILE_ROWS; r++)
      row[r] = ((const pack *)tile)[r * NM_WARP + lane];
  } else {
    const int present = nm_max(0, nm_min(count, nm_tile_length<T>));
#pragma unroll
    for (int r = 0; r < NM_TILE_ROWS; r++)
      for (int e = 0; e < pack::length; e++) {
        const int i = (r * NM_WARP + lane) * pack::length + e;
        row[r].element[e] = i < present ? tile[i] : 0;
      }
  }
  T sum[pack::length];
#pragma unroll
  for (int e = 0; e < pack::length; e++) {
    sum[e] = nm_combine_pairwise<Op, NM_TILE_ROWS>([&](int r) { return row[r].element[e]; });
#pragma unroll
    for (int half = NM_WARP / 2; half > 0; half /= 2)
      sum[e] += __shfl_xor_sync(~0U, sum[e], half);
  }
#pragma unroll
  for (int half = pack::length / 2; half > 0; half /= 2)
    for (int e = 0; e < half; e++)
      sum[e] += sum[e + half];
  return sum[0];
}

// Finished subtrees wait until their neighbour of the same size is done, like the carries of a counter; lane k holds
// the one of 2^k tiles.
template <class Op, class T = typename Op::T>
static __global__ void __launch_bounds__(NM_WIDE, NM_WIDE_PER_UNIT)
    nm_reproducible_kernel(const T *input, int64_t count, int64_t tiles_per_warp, T *result, void *workspace) {
  int64_t begin = (uint64_t)nm_thread_index() / NM_WARP * tiles_per_warp * nm_tile_length<T>;
  T sum = 0, waiting = 0;
  nm_await_previous_kernel();
  for (int64_t tile = 0; tile < tiles_per_warp; tile++, begin += nm_tile_length<T>) {
    sum = begin < count ? nm_tile_sum<Op>(input + begin, count - begin) : 0;
    int level = 0;
    for (; tile >> level & 1; level++)
      sum += __shfl_sync(~0U, waiting, level);
    if (threadIdx.x % NM_WARP == level)
      waiting = sum;
  }
  sum = nm_combine_warps<Op, 0>(sum, blockDim.x / NM_WARP);
  nm_combine_blocks<Op>(sum, workspace, blockIdx.x == gridDim.x - 1, blockDim.x, result);
}

template <class Op> static const char *nm_cuda_reproducible(const nm_tile_env *env, const nm_reduction *reduction) {
  using T = typename Op::T;
  const int64_t tiles = nm_ceil_div(reduction->count, nm_tile_length<T>);
  // Shares are powers of two, so as few as half of the blocks may be used; from memory, narrow ones spread more evenly.
  const int64_t resident = NM_WIDE_PER_UNIT * NM_WIDE * env->units;
  const int64_t usual_block = tiles <= NM_NARROW || tiles > 4 * resident / NM_WARP ? NM_NARROW : NM_WIDE;
  const int64_t block = reduction->shape.block ? reduction->shape.block : usual_block, warps = block / NM_WARP;
  if (block < NM_WARP || block > NM_WIDE || block != nm_ceil_power_of_two(block))
    return "a reproducible sum's block is a power of two from 32 to 512";
  const int64_t wanted = reduction->shape.grid ? reduction->shape.grid : resident / block;
  const int64_t most = nm_min(wanted, block * NM_PARTIALS_PER_THREAD);
  const int64_t tiles_per_warp = nm_tiles_per_part(tiles, most * warps);
  return nm_launch_as(env, NM_OVERLAPPED, nm_reproducible_kernel<Op>,
                      nm_dim(nm_max(1, nm_ceil_div(tiles, tiles_per_warp * warps))), nm_dim(block), 0,
                      (const T *)reduction->input, reduction->count, tiles_per_warp, (T *)reduction->result,
                      reduction->workspace);
}
