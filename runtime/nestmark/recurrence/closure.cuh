// Floyd and Warshall's loops on the GPU: three launches for each block of pivots, all with their cells in registers.
#pragma once

#include "../cuda.cuh"
#include "closure.h"

enum { NM_CLOSURE_SIDE = 16, NM_CLOSURE_THREADS = NM_CLOSURE_SIDE * NM_CLOSURE_SIDE };

// A thread's cells of a tile are NM_CLOSURE_SIDE apart. Past the edge they repeat the last row or column.
template <int Each, typename Cells> struct nm_closure_tile {
  using T = typename Cells::nm_element;

  const Cells &cells;
  nm_span indices;
  int64_t top, left;
  T held[Each][Each];

  static __device__ int down(int a) {
    return threadIdx.x / NM_CLOSURE_SIDE + a * NM_CLOSURE_SIDE;
  }

  static __device__ int across(int b) {
    return threadIdx.x % NM_CLOSURE_SIDE + b * NM_CLOSURE_SIDE;
  }

  __device__ int64_t row(int a) const {
    return nm_min(top + down(a), indices.end - 1);
  }

  __device__ int64_t column(int b) const {
    return nm_min(left + across(b), indices.end - 1);
  }

  __device__ __forceinline__ void load() {
#pragma unroll
    for (int n = 0; n < Each * Each; n++)
      held[n / Each][n % Each] = cells.nm_get(row(n / Each), column(n % Each));
  }

  // All but the cells in these rows or columns.
  __device__ __forceinline__ void store(nm_span skipped) {
#ifdef __CUDA_ARCH__
    asm volatile("" : "+l"(top), "+l"(left)); // or the compiler keeps the address of every load until now
#endif
#pragma unroll
    for (int a = 0; a < Each; a++)
#pragma unroll
      for (int b = 0; b < Each; b++)
        if (top + down(a) < indices.end && left + across(b) < indices.end && !nm_span_has(skipped, row(a)) &&
            !nm_span_has(skipped, column(b)))
          cells.nm_put(held[a][b], row(a), column(b));
  }
};

template <typename T> struct nm_closure_lines {
  T own[2][2][NM_PIVOT_BLOCK];                 // [turn][nm_pivot_lines]: the pivot's, before its step
  T diagonal[NM_CLOSURE_SIDE][NM_PIVOT_BLOCK]; // the copies that the tile on the diagonal has made of the others
};

// A tile that holds the pivots' rows, their columns, or both. Each thread works out for itself what the step makes of
// the pivot's lines, which leaves one barrier for a pivot.
template <bool Rows, bool Columns, typename Cells, typename T>
static __device__ __forceinline__ void nm_close_lines(const Cells &cells, nm_span indices, int64_t round, int64_t block,
                                                      T *copies, nm_closure_lines<T> &shared) {
  constexpr int each = NM_PIVOT_BLOCK / NM_CLOSURE_SIDE;
  const nm_span pivots = nm_pivot_block(indices, round);
  const int64_t other = nm_pivot_block(indices, block).begin;
  nm_closure_tile<each, Cells> tile = {cells, indices, Rows ? pivots.begin : other, Columns ? pivots.begin : other, {}};
  tile.load();
#pragma unroll
  for (int part = 0; part < each; part++) {
    const int first = part * NM_CLOSURE_SIDE, end = (int)nm_min(nm_span_length(pivots), first + NM_CLOSURE_SIDE);
    if constexpr (Rows != Columns) {
      const T *from = copies + nm_pivot_copy(Rows ? NM_PIVOT_COLUMNS : NM_PIVOT_ROWS, block > round, round);
      __syncthreads();
      for (int n = threadIdx.x; n < (end - first) * NM_PIVOT_BLOCK; n += NM_CLOSURE_THREADS)
        shared.diagonal[n / NM_PIVOT_BLOCK][n % NM_PIVOT_BLOCK] = from[first * NM_PIVOT_BLOCK + n];
    }
#pragma unroll 1
    for (int k = first; k < end; k++) {
      const int64_t pivot = pivots.begin + k;
      const bool in_row = Rows && tile.down(part) == k, in_column = Columns && tile.across(part) == k;
      T(&own)[2][NM_PIVOT_BLOCK] = shared.own[k % 2];
#pragma unroll
      for (int n = 0; n < each; n++) {
        if (in_column)
          own[NM_PIVOT_COLUMNS][tile.down(n)] = cells.nm_begin(tile.held[n][part]);
        if (in_row)
          own[NM_PIVOT_ROWS][tile.across(n)] = cells.nm_begin(tile.held[part][n]);
      }
      __syncthreads();
      const T *column = Columns ? own[NM_PIVOT_COLUMNS] : shared.diagonal[k - first];
      const T *row = Rows ? own[NM_PIVOT_ROWS] : shared.diagonal[k - first];
      T corner[2], left[2][each], up[2][each]; // before and after the step
      corner[0] = row[k];
      if constexpr (Rows != Columns)
        corner[0] = shared.diagonal[k - first][k];
      corner[1] =
          Rows && Columns ? cells.nm_step(corner[0], corner[0], corner[0], pivot, pivot, pivot, true, true) : corner[0];
#pragma unroll
      for (int n = 0; n < each; n++) {
        const T above = tile.down(n) > k ? corner[1] : corner[0], beside = tile.across(n) > k ? corner[1] : corner[0];
        left[1][n] = left[0][n] = column[tile.down(n)];
        up[1][n] = up[0][n] = row[tile.across(n)];
        if (Columns)
          left[1][n] =
              cells.nm_step(left[0][n], left[0][n], above, pivot, tile.row(n), pivot, in_row && n == part, true);
        if (Rows)
          up[1][n] =
              cells.nm_step(up[0][n], beside, up[0][n], pivot, pivot, tile.column(n), true, in_column && n == part);
      }
#pragma unroll
      for (int n = 0; n < 2 * each; n++) {
        if (in_column && copies)
          copies[nm_pivot_copy(NM_PIVOT_COLUMNS, n % 2, block) + k * NM_PIVOT_BLOCK + tile.down(n / 2)] =
              left[n % 2][n / 2];
        if (in_row && copies)
          copies[nm_pivot_copy(NM_PIVOT_ROWS, n % 2, block) + k * NM_PIVOT_BLOCK + tile.across(n / 2)] =
              up[n % 2][n / 2];
      }
#pragma unroll
      for (int a = 0; a < each; a++)
#pragma unroll
        for (int b = 0; b < each; b++) {
          const bool is_right = b > part || (b == part && tile.across(b) > k);
          const bool is_below = a > part || (a == part && tile.down(a) > k);
          tile.held[a][b] = cells.nm_step(cells.nm_begin(tile.held[a][b]), is_right ? left[1][a] : left[0][a],
                                          is_below ? up[1][b] : up[0][b], pivot, tile.row(a), tile.column(b),
                                          in_row && a == part, in_column && b == part);
        }
    }
  }
  tile.store({0, 0});
}

template <typename Cells, typename T>
static __global__ void __launch_bounds__(NM_CLOSURE_THREADS)
    nm_close_diagonal_kernel(Cells cells, nm_span indices, int64_t round, T *copies) {
  __shared__ nm_closure_lines<T> shared;
  nm_close_lines<true, true>(cells, indices, round, round, copies, shared);
}

template <typename Cells, typename T>
static __global__ void __launch_bounds__(NM_CLOSURE_THREADS)
    nm_close_lines_kernel(Cells cells, nm_span indices, int64_t round, T *copies) {
  __shared__ nm_closure_lines<T> shared;
  const int64_t block = blockIdx.x + (blockIdx.x >= round);
  if (blockIdx.y)
    nm_close_lines<true, false>(cells, indices, round, block, copies, shared);
  else
    nm_close_lines<false, true>(cells, indices, round, block, copies, shared);
}

// A tile is one block wide, or two. In the second case one of them may be the pivots', and is not stored.
template <int Each, typename Cells, typename T>
static __global__ void __launch_bounds__(NM_CLOSURE_THREADS, sizeof(T) <= 4 ? 2 : 1)
    nm_close_rest_kernel(Cells cells, nm_span indices, int64_t round, const T *__restrict__ copies) {
  constexpr int side = Each * NM_CLOSURE_SIDE, wide = side / NM_PIVOT_BLOCK, each = NM_PIVOT_BLOCK / NM_CLOSURE_SIDE;
  constexpr int depth = sizeof(T) <= 4 ? 32 : sizeof(T) <= 16 ? 16 : 8, down = NM_CLOSURE_THREADS / side;
  // A thread's operands lie side by side.
  struct alignas(sizeof(T) % 4 ? alignof(T) : (size_t)NM_WIDEST_ACCESS) operands {
    T at[each];
  };
  __shared__ operands lines[2][depth][wide][NM_CLOSURE_SIDE];
  const nm_span pivots = nm_pivot_block(indices, round);
  const int64_t first_block[] = {blockIdx.y * wide, blockIdx.x * wide};
  const int place = threadIdx.x % NM_PIVOT_BLOCK, half = threadIdx.x % side / NM_PIVOT_BLOCK;
  nm_closure_tile<Each, Cells> tile = {
      cells, indices, indices.begin + blockIdx.y * side, indices.begin + blockIdx.x * side, {}};
  tile.load();
#pragma unroll 1
  for (int first = 0; first < nm_span_length(pivots); first += depth) {
    const int count = (int)nm_min(nm_span_length(pivots) - first, depth);
    __syncthreads();
#pragma unroll
    for (int axis = 0; axis < 2; axis++) {
      const int64_t block = nm_min(first_block[axis] + half, nm_pivot_blocks(indices) - 1);
      const T *from = copies + nm_pivot_copy((nm_pivot_lines)axis, first_block[!axis] >= round, block) +
                      first * NM_PIVOT_BLOCK + place;
#pragma unroll
      for (int n = 0; n < depth; n += down) {
        const int k = n + threadIdx.x / side;
        if (k < count)
          lines[axis][k][half][place % NM_CLOSURE_SIDE].at[place / NM_CLOSURE_SIDE] = from[k * NM_PIVOT_BLOCK];
      }
    }
    __syncthreads();
#pragma unroll 4
    for (int k = 0; k < count; k++) {
      operands left[wide], up[wide];
#pragma unroll
      for (int n = 0; n < wide; n++) {
        left[n] = lines[NM_PIVOT_COLUMNS][k][n][tile.down(0)];
        up[n] = lines[NM_PIVOT_ROWS][k][n][tile.across(0)];
      }
#pragma unroll
      for (int a = 0; a < Each; a++)
#pragma unroll
        for (int b = 0; b < Each; b++)
          tile.held[a][b] = cells.nm_step(tile.held[a][b], left[a / each].at[a % each], up[b / each].at[b % each],
                                          pivots.begin + first + k, tile.row(a), tile.column(b), false, false);
    }
  }
  tile.store(pivots);
}

// `copies` has nm_pivot_copies_length.
template <typename Cells, typename T>
static inline const char *nm_close(const nm_tile_env *env, Cells cells, nm_span indices, T *copies) {
  constexpr int wide = sizeof(T) <= 8 ? 2 : 1, each = NM_PIVOT_BLOCK / NM_CLOSURE_SIDE;
  const int64_t blocks = nm_pivot_blocks(indices);
  const bool is_large = blocks * blocks >= 4 * wide * wide * env->units;
  const int64_t tiles = is_large ? nm_ceil_div(blocks, wide) : blocks;
  const dim3 threads = nm_dim(NM_CLOSURE_THREADS);
  for (int64_t round = 0; round < blocks; round++) {
    NM_TRY(nm_launch(env, nm_close_diagonal_kernel<Cells, T>, nm_dim(1), threads, cells, indices, round,
                     blocks > 1 ? copies : NULL));
    if (blocks == 1)
      break;
    NM_TRY(
        nm_launch(env, nm_close_lines_kernel<Cells, T>, nm_dim(blocks - 1, 2), threads, cells, indices, round, copies));
    NM_TRY(nm_launch(env, is_large ? nm_close_rest_kernel<wide * each, Cells, T> : nm_close_rest_kernel<each, Cells, T>,
                     nm_dim(tiles, tiles), threads, cells, indices, round, copies));
  }
  return NULL;
}
