// One GPU thread's share of a pass over a matrix. It keeps a few columns' operands and sums in registers while
// batches of rows stream past.
#pragma once

#include "../cuda.cuh"

#include <string.h>

#define NM_SWEEP_STEP static __device__ __forceinline__
#define NM_SWEEP_METHOD __device__ __forceinline__

enum {
  NM_SWEEP_THREADS = 256,
  NM_SWEEP_WARPS = NM_SWEEP_THREADS / NM_WARP,
  NM_SWEEP_BLOCKS = 2, // on a multiprocessor: one loads while the other adds up
  // Of the 128 registers that this leaves a thread, what its columns may take, and what they and a batch may.
  NM_SWEEP_COLUMN_BYTES = 128,
  NM_SWEEP_DATA_BYTES = 320,
};

// The columns are cut into strips, and the rows are dealt out to groups of blocks, one block for each strip.
template <typename Real> struct nm_sweep_grid {
  int64_t rows, columns;
  int strips, groups;
  int width;             // of a strip
  int lanes;             // threads that share a row: a power of two
  bool visits, revisits; // what this launch does
  Real *row_parts;       // [sum][strip][row]
  Real *column_parts;    // [sum][group][column]
};

constexpr int nm_sweep_count(int bytes, int each, int most) {
  return bytes < each ? 1 : bytes / each < most ? bytes / each : most;
}

template <typename Pass> struct nm_sweep_shape {
  typedef typename Pass::real real;
  // Arrays of sums have at least one element.
  static constexpr int row_sums = Pass::row_sums + !Pass::row_sums,
                       column_sums = Pass::column_sums + !Pass::column_sums;
  static constexpr int column_bytes = sizeof(typename Pass::column) + Pass::column_sums * sizeof(real);
  static constexpr int columns = nm_sweep_count(NM_SWEEP_COLUMN_BYTES, column_bytes, 8);
  static constexpr int rows =
      nm_sweep_count(NM_SWEEP_DATA_BYTES - columns * column_bytes, columns * sizeof(typename Pass::element), 6);
  // Neighbouring lanes read one cache line together, and a lane's columns are a line apart.
  static constexpr int line = 128 / sizeof(real);
};

// Gives all the lanes of a row their total, in one order. The whole block calls it.
template <typename Real, int Count> NM_SWEEP_STEP void nm_sweep_total(Real (&values)[Count], int lanes, int *turn) {
  __shared__ Real totals[2][Count][NM_SWEEP_WARPS]; // calls take turns with these, so one barrier serves
#pragma unroll
  for (int distance = 1; distance < NM_WARP; distance *= 2)
#pragma unroll
    for (int v = 0; v < Count; v++)
      if (distance < NM_WARP / 2 || lanes > distance) // a row has at least half a warp
        values[v] += __shfl_xor_sync(~0U, values[v], distance);
  if (lanes <= NM_WARP)
    return;
  const int warp = (int)threadIdx.x / NM_WARP, warps = lanes / NM_WARP;
  *turn ^= 1;
#pragma unroll
  for (int v = 0; v < Count; v++) {
    if (threadIdx.x % NM_WARP == 0)
      totals[*turn][v][warp] = values[v];
    values[v] = 0;
  }
  __syncthreads();
#pragma unroll 1
  for (int w = warp & -warps; w < (warp & -warps) + warps; w += 2)
#pragma unroll
    for (int v = 0; v < Count; v++)
      values[v] += totals[*turn][v][w] + totals[*turn][v][w + 1];
}

// The strips of a row trade their sums through memory that starts with all bits set. A sum is its own flag, so no
// fence is needed; one that is such a NaN itself is sent as another.
template <typename Real> NM_SWEEP_STEP bool nm_sweep_is_missing(Real value) {
  unsigned words[sizeof value / sizeof(unsigned)];
  memcpy(words, &value, sizeof value);
  return words[sizeof value / sizeof(unsigned) - 1] == ~0U;
}

template <typename Pass, int Rows> struct nm_sweep_thread {
  typedef nm_sweep_shape<Pass> shape;
  typedef typename Pass::real real;
  static constexpr int sums_per_batch = Rows * shape::row_sums;

  struct batch {
    int64_t first;
    typename Pass::row row[Rows];
    typename Pass::element element[Rows][shape::columns];
  };

  const typename Pass::arguments *arguments;
  const nm_sweep_grid<real> &grid;
  int strip, group, lanes, lane, team, teams; // a team is the lanes of one row
  int64_t first_column;
  int reach; // from there to the strip's end
  typename Pass::column column[shape::columns];
  real column_sums[shape::columns][shape::column_sums];

  NM_SWEEP_METHOD nm_sweep_thread(const typename Pass::arguments *given, const nm_sweep_grid<real> &launch,
                                  int row_lanes)
      : arguments(given), grid(launch), strip((int)blockIdx.x % grid.strips), group((int)blockIdx.x / grid.strips),
        lanes(row_lanes), lane((int)threadIdx.x % lanes),
        team(lanes == NM_SWEEP_THREADS ? 0 : (int)threadIdx.x / lanes), teams(NM_SWEEP_THREADS / lanes), column(),
        column_sums() {
    const int offset = lane / shape::line * shape::line * shape::columns + lane % shape::line;
    first_column = (int64_t)strip * grid.width + offset;
    reach = (int)nm_min(grid.width - offset, grid.columns - first_column);
    first_column = reach > 0 ? first_column : 0;
#pragma unroll
    for (int c = 0; c < shape::columns; c++)
      if (has_column(c))
        Pass::load_column(arguments, j(c), &column[c]);
  }

  NM_SWEEP_METHOD int64_t i(const batch &b, int r) const {
    return b.first + r * teams;
  }
  NM_SWEEP_METHOD int64_t j(int c) const {
    return first_column + c * shape::line;
  }
  NM_SWEEP_METHOD bool has_row(const batch &b, int r) const {
    return i(b, r) < grid.rows;
  }
  NM_SWEEP_METHOD bool has_column(int c) const {
    return c * shape::line < reach;
  }

  // Where sum number `v` of a batch goes.
  NM_SWEEP_METHOD volatile real &row_part(const batch &b, int v, int of_strip) const {
    return grid
        .row_parts[((int64_t)(v % shape::row_sums) * grid.strips + of_strip) * grid.rows + i(b, v / shape::row_sums)];
  }

  // A row past the end reads the last one.
  NM_SWEEP_METHOD batch load_rows(int64_t first) const {
    batch b = {first};
#pragma unroll
    for (int r = 0; r < Rows; r++)
      Pass::load_row(arguments, nm_min(i(b, r), grid.rows - 1), &b.row[r]);
    return b;
  }

  // A thread past the end reads column 0: with a row's first load certain, the compiler addresses the others by
  // constant offsets from it.
  NM_SWEEP_METHOD batch load(int64_t first) const {
    batch b = load_rows(first);
#pragma unroll
    for (int r = 0; r < Rows; r++)
#pragma unroll
      for (int c = 0; c < shape::columns; c++)
        if (c == 0 || has_column(c))
          Pass::load_element(arguments, nm_min(i(b, r), grid.rows - 1), j(c), &b.element[r][c]);
    return b;
  }

  template <bool Again> NM_SWEEP_METHOD void visit(batch &b, real *row_sums) {
#pragma unroll
    for (int r = 0; r < Rows; r++)
#pragma unroll
      for (int c = 0; c < shape::columns; c++)
        if (has_row(b, r) && has_column(c))
          (Again ? Pass::revisit : Pass::visit)(arguments, i(b, r), j(c), &b.row[r], &column[c], &b.element[r][c],
                                                &row_sums[r * shape::row_sums], column_sums[c]);
  }

  NM_SWEEP_METHOD void send(const batch &b, const real *row_sums) const {
#pragma unroll
    for (int v = 0; v < sums_per_batch; v++)
      if (lane == 0 && has_row(b, v / shape::row_sums))
        row_part(b, v, strip) = nm_sweep_is_missing(row_sums[v]) ? (real)NAN : row_sums[v];
  }

  // Lane s looks for what strip s has sent.
  NM_SWEEP_METHOD void poll(const batch &b, real *parts) const {
#pragma unroll
    for (int v = 0; v < sums_per_batch; v++)
      parts[v] = lane < grid.strips && has_row(b, v / shape::row_sums) ? row_part(b, v, lane) : 0;
  }

  NM_SWEEP_STEP bool lacks_any(const real *parts) {
    bool lacks = false;
#pragma unroll
    for (int v = 0; v < sums_per_batch; v++)
      lacks |= nm_sweep_is_missing(parts[v]);
    return lacks;
  }

  // With several strips each block ends a row for itself, and the kernel that follows stores it.
  NM_SWEEP_METHOD void end_rows(batch &b, const real *row_sums) const {
#pragma unroll
    for (int r = 0; r < Rows; r++) {
      if (has_row(b, r))
        Pass::end_row(arguments, i(b, r), &b.row[r], &row_sums[r * shape::row_sums]);
      if (has_row(b, r) && grid.strips == 1 && lane == 0)
        Pass::store_row(arguments, i(b, r), &b.row[r]);
    }
  }

  // Leaves the block's sums with team 0.
  NM_SWEEP_METHOD void join_teams() {
    __shared__ real handed[NM_SWEEP_THREADS];
    for (int half = teams / 2; half > 0; half /= 2)
#pragma unroll
      for (int v = 0; v < shape::columns * shape::column_sums; v++) {
        real &sum = column_sums[v % shape::columns][v / shape::columns];
        handed[threadIdx.x] = sum;
        __syncthreads();
        sum += team < half ? handed[threadIdx.x + half * lanes] : 0;
        __syncthreads();
      }
  }

  // A lone block ends the columns itself.
  NM_SWEEP_METHOD void end_columns() {
    __syncthreads();
    if (Pass::column_sums)
      join_teams();
#pragma unroll
    for (int c = 0; c < shape::columns; c++) {
      if (team != 0 || !has_column(c))
        continue;
      if (gridDim.x == 1)
        Pass::end_column(arguments, j(c), column_sums[c]);
#pragma unroll
      for (int s = 0; Pass::column_sums && s < shape::column_sums; s++) {
        real *part = &grid.column_parts[((int64_t)s * grid.groups + group) * grid.columns + j(c)];
        *part = grid.visits ? column_sums[c][s] : *part + column_sums[c][s];
      }
    }
  }
};
