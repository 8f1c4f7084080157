// Dynamic programming over intervals on the GPU: a launch for each distance from the diagonal, and a block for a tile.
#pragma once

#include "../cuda.cuh"
#include "intervals.h"

enum { NM_INTERVAL_THREADS = NM_INTERVAL_TILE * NM_WARP };
static_assert((int)NM_INTERVAL_TILE == NM_WARP, "a tile has a warp for each row, and a lane for each column");

// Each thread takes the far splits of one cell. It loads the next slice of operands while it works on this one.
template <typename Table>
static __device__ __forceinline__ auto nm_far_total(const Table &table, nm_interval_tile tile) {
  using T = typename Table::nm_element;
  constexpr int each = sizeof(T) <= 4 ? 4 : 2, depth = each * NM_WARP, width = nm_pack<T>::length;
  __shared__ nm_pack<T> lefts[NM_INTERVAL_TILE][depth / width], rights[depth / width][NM_INTERVAL_TILE];
  const int warp = threadIdx.x / NM_WARP, lane = threadIdx.x % NM_WARP;
  const int64_t first = nm_min(tile.firsts.begin + warp, tile.firsts.end - 1);
  const int64_t last = nm_min(tile.lasts.begin + lane, tile.lasts.end - 1);
  auto total = table.nm_identity();
  T left[each] = {}, right[each] = {};
  for (int64_t done = tile.far.begin - depth; done < tile.far.end && nm_span_length(tile.far); done += depth) {
#pragma unroll
    for (int n = 0; n < each && done + depth < tile.far.end; n++) {
      left[n] = table.nm_left_of(first, nm_min(done + depth + n * NM_WARP + lane, tile.far.end - 1));
      right[n] = table.nm_right_of(nm_min(done + depth + warp * each + n, tile.far.end - 1), last);
    }
    const auto take = [&](int pack, int count) {
      const nm_pack<T> a = lefts[warp][pack], b = rights[pack][lane];
#pragma unroll
      for (int e = 0; e < width; e++)
        if (e < count)
          total = table.nm_term(total, a.element[e], b.element[e], first, last, done + pack * width + e);
    };
    const int count = done < tile.far.begin ? 0 : (int)nm_min(tile.far.end - done, depth);
#pragma unroll 8
    for (int pack = 0; pack < count / width; pack++)
      take(pack, width);
    if (count % width)
      take(count / width, count % width);
    __syncthreads();
#pragma unroll
    for (int n = 0; n < each; n++) {
      lefts[warp][(n * NM_WARP + lane) / width].element[lane % width] = left[n];
      rights[(warp * each + n) / width][lane].element[(warp * each + n) % width] = right[n];
    }
    __syncthreads();
  }
  return total;
}

// The cells of one length run together, each with a warp for its near splits.
template <typename Table>
static __global__ void __launch_bounds__(NM_INTERVAL_THREADS)
    nm_intervals_kernel(Table table, nm_intervals shape, int64_t distance) {
  const nm_interval_tile tile = nm_interval_tile_at(&shape, blockIdx.x, distance);
  if (!nm_span_length(tile.firsts) || !nm_span_length(tile.lasts))
    return;
  const auto far = nm_far_total(table, tile);
  const int lane = threadIdx.x % NM_WARP;
  const int64_t first = tile.firsts.begin + threadIdx.x / NM_WARP;
  for (int64_t length = nm_max(tile.lasts.begin - tile.firsts.end + 1, 0); length < tile.lasts.end - tile.firsts.begin;
       length++) {
    const int64_t last = first + length;
    if (first < tile.firsts.end && nm_span_has(tile.lasts, last)) {
      auto total = tile.lasts.begin + lane == last ? far : table.nm_identity();
#pragma unroll
      for (int after = 0; after < 2; after++) {
        const nm_span near = nm_near_splits(&shape, tile.far, first, last, after);
#pragma unroll 1
        for (int64_t split = near.begin + lane; split < near.end; split += NM_WARP)
          total =
              table.nm_term(total, table.nm_left_of(first, split), table.nm_right_of(split, last), first, last, split);
      }
#pragma unroll
      for (int gap = 1; gap < NM_WARP; gap *= 2)
        total = table.nm_combine(total, __shfl_xor_sync(~0U, total, gap));
      if (lane == 0)
        table.nm_cell(total, first, last);
    }
    __syncthreads();
  }
}

template <typename Table>
static inline const char *nm_fill_intervals(const nm_tile_env *env, Table table, nm_intervals shape) {
  const int64_t tiles = nm_interval_tiles(&shape);
  for (int64_t distance = 0; distance < tiles; distance++)
    NM_TRY(nm_launch(env, nm_intervals_kernel<Table>, nm_dim(tiles - distance), nm_dim(NM_INTERVAL_THREADS), table,
                     shape, distance));
  return NULL;
}
