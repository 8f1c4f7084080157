// One block's tile of a product.
#pragma once

#include "elements.cuh"
#include "warps.cuh"

#include <type_traits>

typedef enum { NM_ROW_MAJOR, NM_COLUMN_MAJOR } nm_layout;

enum { NM_SMALL_TILE = 64 };

// A tile of `Rows` × `Columns`, of which each warp has `WarpRows` rows. `Aligned` operands are copied 16 bytes at once.
template <typename T, nm_layout LayoutA, nm_layout LayoutB, int Rows, int Columns, int WarpRows, int Stages,
          bool Aligned, int Resident = 1>
struct nm_tiling {
  static constexpr int rows = Rows, columns = Columns, warp_rows = WarpRows, lane_rows = WarpRows / 8, stages = Stages;
  static constexpr int threads = 32 * (Rows / WarpRows) * (Columns / NM_WARP_COLUMNS), resident = Resident;
  static constexpr int width = Aligned ? NM_WIDEST_ACCESS / sizeof(T) : 1;
  using element = T;
  using slice_a = nm_slice<T, Rows, LayoutA == NM_ROW_MAJOR>;
  using slice_b = nm_slice<T, Columns, LayoutB == NM_COLUMN_MAJOR>;
  using fragment = nm_fragment<T, lane_rows, slice_a, slice_b>;
  using sums = T[lane_rows][NM_LANE_COLUMNS];

  struct stage {
    slice_a a;
    slice_b b;
  };
  static constexpr int shared_bytes = Stages * sizeof(stage);

  static __device__ int warp_row() {
    return threadIdx.x / 32 / (Columns / NM_WARP_COLUMNS) * WarpRows;
  }

  static __device__ int warp_column() {
    return threadIdx.x / 32 % (Columns / NM_WARP_COLUMNS) * NM_WARP_COLUMNS;
  }
};

// Doubles fill the registers with one block. Narrower types do better with two, of which one computes while the other
// waits.
template <typename T, nm_layout LayoutA, nm_layout LayoutB, bool Aligned>
using nm_large_tiling = std::conditional_t<sizeof(T) == 8, nm_tiling<T, LayoutA, LayoutB, 128, 128, 64, 4, Aligned, 1>,
                                           nm_tiling<T, LayoutA, LayoutB, 128, 64, 64, 3, Aligned, 2>>;

// For aligned doubles, nearly as fast as the large one, in pieces half the size.
template <typename T, nm_layout LayoutA, nm_layout LayoutB>
using nm_medium_tiling = nm_tiling<T, LayoutA, LayoutB, 128, 64, 64, 3, true, 2>;

template <typename T, nm_layout LayoutA, nm_layout LayoutB>
using nm_small_tiling = nm_tiling<T, LayoutA, LayoutB, NM_SMALL_TILE, NM_SMALL_TILE, 32, 3, false, 3>;

typedef struct nm_product_tile {
  int64_t batch;
  nm_span rows, columns;
} nm_product_tile;

// Brings the tile of the result into the level 2 cache, so that the block does not end by waiting for memory.
template <typename Tiling> static __device__ inline void nm_prefetch_result(const nm_product &p, nm_product_tile tile) {
  using T = typename Tiling::element;
  constexpr int line = 128 / sizeof(T), across = Tiling::columns / line;
#pragma unroll 1
  for (int n = threadIdx.x; n < Tiling::rows * across && !p.overwrites; n += Tiling::threads) {
    const int64_t row = tile.rows.begin + n / across, column = tile.columns.begin + n % across * line;
    if (row < tile.rows.end && column < tile.columns.end)
      nm_prefetch_to_level2((const T *)p.c.at + nm_offset(p.c, tile.batch, row, column));
  }
}

// The pipeline. While a warp multiplies one fragment it reads the next, and the slices after that are on their way.
// The one barrier of a slice stands before its last step, whose fragment is in registers by then.
template <typename Tiling>
static __device__ __forceinline__ void nm_sum_tile(const nm_product &p, nm_product_tile tile,
                                                   typename Tiling::stage *stage, typename Tiling::sums &sum) {
  using T = typename Tiling::element;
  constexpr int stages = Tiling::stages, steps = NM_SLICE_DEPTH / NM_STEP_DEPTH, prefetch_slices = 8;
  nm_span depth = nm_depth_of_tile(&p, tile.rows, tile.columns, {0, p.depth});
  depth.begin -= depth.begin % NM_SLICE_DEPTH; // which keeps the operands' alignment
  nm_feed<T, typename Tiling::slice_a, Tiling::threads, Tiling::width> a(p.a, tile.batch, tile.rows, depth.begin);
  nm_feed<T, typename Tiling::slice_b, Tiling::threads, Tiling::width> b(nm_transposed(p.b), tile.batch, tile.columns,
                                                                         depth.begin);
  int64_t uncopied = nm_span_length(depth);
  const int64_t slices = nm_ceil_div(uncopied, NM_SLICE_DEPTH);
  const auto copy = [&](int to, int part) {
    const int existing = (int)nm_min(uncopied, NM_SLICE_DEPTH);
    a.template copy<steps - 1>(stage[to].a, part, existing);
    b.template copy<steps - 1>(stage[to].b, part, existing);
    if (part == steps - 2)
      uncopied -= existing, nm_commit_copies();
  };
  typename Tiling::fragment fragment[2];
  const auto load = [&](int from, int step) {
    fragment[step % 2].load(stage[from].a, stage[from].b, Tiling::warp_row(), Tiling::warp_column(),
                            step * NM_STEP_DEPTH);
  };

#pragma unroll 1
  for (int to = 0; to < stages - 1; to++)
#pragma unroll
    for (int part = 0; part < steps - 1; part++)
      copy(to, part);
  nm_await_copies<stages - 2>();
  __syncthreads();
  load(0, 0);
  int reading = 0, writing = stages - 1;
#pragma unroll 1
  for (int64_t left = slices; left > 0; left--) {
    if (left == nm_min(slices, prefetch_slices))
      nm_prefetch_result<Tiling>(p, tile);
#pragma unroll
    for (int step = 0; step < steps; step++) {
      if (step == steps - 1) {
        nm_await_copies<stages - 2>();
        __syncthreads();
        writing = reading, reading = reading + 1 == stages ? 0 : reading + 1;
      }
      load(reading, (step + 1) % steps);
      if (step < steps - 1)
        copy(writing, step);
      fragment[step % 2].add_to(sum);
    }
  }
  nm_await_copies<0>();
}

template <typename Tiling>
static __device__ __forceinline__ void nm_store_tile(const nm_product &p, nm_product_tile tile,
                                                     const typename Tiling::sums &sum) {
  using T = typename Tiling::element;
  using fragment = typename Tiling::fragment;
  constexpr int together = 4; // rows whose loads are all issued before a store waits for one
  const int64_t first_row = tile.rows.begin + Tiling::warp_row(), first = tile.columns.begin + Tiling::warp_column();
  const T alpha = (T)p.alpha, beta = (T)p.beta;
#pragma unroll
  for (int done = 0; done < Tiling::lane_rows; done += together) {
    T *line[together], old[together][NM_LANE_COLUMNS];
    int begin[together], end[together];
#pragma unroll
    for (int r = 0; r < together; r++) {
      const int64_t row = first_row + fragment::row(done + r);
      const nm_span columns = nm_columns_in_part(p.c, {row, row + 1}, tile.columns);
      line[r] = (T *)p.c.at + nm_offset(p.c, tile.batch, row, first);
      begin[r] = (int)nm_min(columns.begin - first, NM_WARP_COLUMNS);
      end[r] = row < tile.rows.end ? (int)nm_max(columns.end - first, 0) : 0;
#pragma unroll
      for (int c = 0; c < NM_LANE_COLUMNS; c++) {
        const int column = fragment::column(c);
        old[r][c] = column >= begin[r] && column < end[r] && !p.overwrites ? beta * line[r][column] : T();
      }
    }
#pragma unroll
    for (int r = 0; r < together; r++)
#pragma unroll
      for (int c = 0; c < NM_LANE_COLUMNS; c++)
        if (const int column = fragment::column(c); column >= begin[r] && column < end[r])
          line[r][column] = alpha * sum[done + r][c] + old[r][c];
  }
}

// Sums that are all finite can only have a total that is not if they are huge, and it does no harm to doubt those.
template <typename Tiling>
static __device__ __forceinline__ bool nm_lane_doubts(const nm_product &p, const typename Tiling::sums &sum) {
  typename Tiling::element total[NM_LANE_COLUMNS] = {};
#pragma unroll
  for (int n = 0; n < Tiling::lane_rows * NM_LANE_COLUMNS; n++)
    total[n % NM_LANE_COLUMNS] += sum[n / NM_LANE_COLUMNS][n % NM_LANE_COLUMNS];
  bool doubts = false;
#pragma unroll
  for (int c = 0; c < NM_LANE_COLUMNS; c++)
    doubts |= !isfinite(total[c]);
  if (p.least_sum > 0)
#pragma unroll
    for (int n = 0; n < Tiling::lane_rows * NM_LANE_COLUMNS; n++)
      doubts |= fabs(sum[n / NM_LANE_COLUMNS][n % NM_LANE_COLUMNS]) < p.least_sum;
  return doubts;
}

// One element at a time. The loop indexes a copy, so that the sums themselves can stay in registers.
template <typename Tiling>
static __device__ __forceinline__ void nm_store_doubtful_tile(const nm_product &p, nm_product_tile tile,
                                                              const typename Tiling::sums &sum) {
  using T = typename Tiling::element;
  constexpr int count = Tiling::lane_rows * NM_LANE_COLUMNS;
  T copy[count];
#pragma unroll
  for (int n = 0; n < count; n++)
    copy[n] = sum[n / NM_LANE_COLUMNS][n % NM_LANE_COLUMNS];
#pragma unroll 1
  for (int n = 0; n < count; n++) {
    const int64_t row = tile.rows.begin + Tiling::warp_row() + Tiling::fragment::row(n / NM_LANE_COLUMNS);
    const int64_t column = tile.columns.begin + Tiling::warp_column() + Tiling::fragment::column(n % NM_LANE_COLUMNS);
    if (row < tile.rows.end && column < tile.columns.end && nm_part_holds(p.c, {row, row + 1}, {column, column + 1}))
      nm_store_sum(p, tile.batch, row, column, nm_old_element<T>(p, tile.batch, row, column), copy[n]);
  }
}

// For a block of Tiling::threads, with Tiling::shared_bytes at `shared`. A barrier must come before those are reused.
template <typename Tiling>
static __device__ __forceinline__ void nm_multiply_tile(const nm_product &p, int64_t batch, int64_t row, int64_t column,
                                                        void *shared) {
  const nm_product_tile tile = {batch, nm_span_from(row, Tiling::rows, p.rows),
                                nm_span_from(column, Tiling::columns, p.columns)};
  if (!nm_span_length(nm_columns_in_part(p.c, tile.rows, tile.columns)))
    return;
  typename Tiling::sums sum = {};
  nm_sum_tile<Tiling>(p, tile, static_cast<typename Tiling::stage *>(shared), sum);
  if constexpr (nm_real_bytes < typename Tiling::element >> 0)
    if (p.checks_sums && nm_lane_doubts<Tiling>(p, sum))
      return nm_store_doubtful_tile<Tiling>(p, tile, sum);
  nm_store_tile<Tiling>(p, tile, sum);
}
