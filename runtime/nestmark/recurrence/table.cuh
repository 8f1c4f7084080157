// A table on the GPU: a launch for each wave, and a block for each tile, with a warp for each row.
#pragma once

#include "../cuda.cuh"
#include "table.h"

#include <string.h>

enum { NM_TABLE_THREADS = NM_TABLE_TILE * NM_WARP };
static_assert((int)NM_TABLE_TILE == NM_WARP, "a tile has a lane for each column");

template <typename T> static __device__ __forceinline__ T nm_from_other_lane(T value, int bits) {
  unsigned words[sizeof(T) / 4];
  memcpy(words, &value, sizeof value);
#pragma unroll
  for (unsigned &word : words)
    word = __shfl_xor_sync(~0U, word, bits);
  memcpy(&value, words, sizeof value);
  return value;
}

// The least span that holds those of all the block's threads.
static __device__ inline nm_span nm_span_of_block(nm_span own) {
  __shared__ nm_span of_warp[NM_TABLE_TILE];
  own = nm_span_length(own) ? own : nm_span{INT64_MAX / 2, -INT64_MAX / 2};
  for (int level = 0; level < 2; level++) {
    for (int bits = 1; bits < NM_WARP; bits *= 2) {
      const nm_span other = nm_from_other_lane(own, bits);
      own = {nm_min(own.begin, other.begin), nm_max(own.end, other.end)};
    }
    if (level == 0 && threadIdx.x % NM_WARP == 0)
      of_warp[threadIdx.x / NM_WARP] = own;
    __syncthreads();
    own = level == 0 ? of_warp[threadIdx.x % NM_WARP] : own;
  }
  return own;
}

// Each thread takes the far splits `own` of one cell. It loads the next slice of operands while it works on this one.
template <typename Table>
static __device__ __forceinline__ auto nm_far_total(const Table &table, int loop, int64_t row, int64_t column,
                                                    nm_span own) {
  using T = typename Table::nm_element;
  constexpr int each = sizeof(T) <= 4 ? 4 : 2, depth = each * NM_WARP, width = nm_pack<T>::length;
  __shared__ nm_pack<T> lefts[NM_TABLE_TILE][depth / width], rights[depth / width][NM_TABLE_TILE];
  const int warp = threadIdx.x / NM_WARP, lane = threadIdx.x % NM_WARP;
  const nm_span all = nm_span_of_block(own);
  auto total = table.nm_identity();
  T left[each] = {}, right[each] = {};
  for (int64_t done = all.begin - depth; done < all.end && nm_span_length(all); done += depth) {
#pragma unroll
    for (int n = 0; n < each && done + depth < all.end; n++) {
      left[n] = table.nm_left_of(loop, row, nm_min(done + depth + n * NM_WARP + lane, all.end - 1), false);
      right[n] = table.nm_right_of(loop, nm_min(done + depth + warp * each + n, all.end - 1), column, false);
    }
    const nm_span slice = nm_span_within(own, {done, done + depth});
    if (nm_span_length(slice) == depth) {
#pragma unroll 8
      for (int pack = 0; pack < depth / width; pack++) {
        const nm_pack<T> a = lefts[warp][pack], b = rights[pack][lane];
#pragma unroll
        for (int e = 0; e < width; e++)
          total = table.nm_term(loop, total, a.element[e], b.element[e], row, column, done + pack * width + e);
      }
    } else if (nm_span_length(slice)) {
#pragma unroll 4
      for (unsigned n = (unsigned)(slice.begin - done); n < (unsigned)(slice.end - done); n++)
        total = table.nm_term(loop, total, lefts[warp][n / width].element[n % width],
                              rights[n / width][lane].element[n % width], row, column, done + n);
    }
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

// The cells of one front run together, each with a warp for its near splits.
template <typename Table>
static __global__ void __launch_bounds__(NM_TABLE_THREADS) nm_table_kernel(Table table, nm_table shape, int64_t wave) {
  const int64_t down = nm_tiles_of_wave(&shape, wave).begin + blockIdx.x;
  const nm_span rows = nm_table_tile(shape.rows, down), columns = nm_table_tile(shape.columns, wave - down);
  const int warp = threadIdx.x / NM_WARP, lane = threadIdx.x % NM_WARP;
  const int64_t row = nm_min(rows.begin + warp, rows.end - 1),
                own_column = nm_min(columns.begin + lane, columns.end - 1);
  const bool has_cell =
      row == rows.begin + warp && own_column == columns.begin + lane && table.nm_has_cell(row, own_column);
  const nm_span fronts = nm_span_of_block(nm_span_if(has_cell, warp + lane, warp + lane + 1));
  if (!nm_span_length(fronts))
    return;
  decltype(table.nm_identity()) far[NM_MOST_TERM_LOOPS], totals[NM_MOST_TERM_LOOPS];
#pragma unroll
  for (int loop = 0; loop < table.nm_loops(); loop++) {
    const nm_span own = nm_span_within(table.nm_splits_of(loop, row, own_column),
                                       table.nm_finished_before(loop, rows.begin, columns.begin));
    far[loop] = nm_far_total(table, loop, row, own_column, nm_span_if(has_cell, own.begin, own.end));
  }
  for (int front = (int)fronts.begin; front < (int)fronts.end; front++) {
    const int64_t column = columns.begin + front - warp;
    if (__any_sync(~0U, has_cell && lane == front - warp)) {
#pragma unroll
      for (int loop = 0; loop < table.nm_loops(); loop++) {
        auto total = lane == front - warp ? far[loop] : table.nm_identity();
#pragma unroll
        for (int after = 0; after < 2; after++) {
          const nm_span near = nm_splits_outside(table.nm_splits_of(loop, row, column),
                                                 table.nm_finished_before(loop, rows.begin, columns.begin), after);
#pragma unroll 1
          for (int64_t split = near.begin + lane; split < near.end; split += NM_WARP)
            total = table.nm_term(loop, total, table.nm_left_of(loop, row, split, true),
                                  table.nm_right_of(loop, split, column, true), row, column, split);
        }
#pragma unroll
        for (int bits = 1; bits < NM_WARP; bits *= 2)
          total = table.nm_combine(total, nm_from_other_lane(total, bits));
        totals[loop] = total;
      }
      if (lane == 0)
        table.nm_cell(totals, row, column);
    }
    __syncthreads();
  }
}

template <typename Table> static inline const char *nm_fill_table(const nm_tile_env *env, Table table, nm_table shape) {
  const nm_span waves = nm_table_waves(&shape);
  for (int64_t wave = waves.begin; wave < waves.end; wave++)
    if (const int64_t tiles = nm_span_length(nm_tiles_of_wave(&shape, wave)))
      NM_TRY(nm_launch(env, nm_table_kernel<Table>, nm_dim(tiles), nm_dim(NM_TABLE_THREADS), table, shape, wave));
  return NULL;
}
